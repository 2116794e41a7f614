/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks on a file that is open, or is being opened. */
#ifndef PADDOCK_CORE_OPEN_FILES_H
#define PADDOCK_CORE_OPEN_FILES_H

#include "bpf-lsm/core/fast_path.h"
#include "bpf-lsm/core/files.h"
#include "bpf-lsm/core/ipc_owners.h"
#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/proc_files.h"
#include "bpf-lsm/core/terminals.h"
#include "bpf-lsm/match/set_id.h"

/* Returns true if the fast path allows it. If not, the check is ready for the full one. */
PD_INLINE bool pd_set_open_file(struct pd_check *check, enum pd_verb verb, const struct file *file,
                                enum pd_path_choice choice)
{
	const struct vfsmount *mount = file->f_path.mnt;
	const struct dentry *dentry = file->f_path.dentry;

	pd_set_file(check, verb, pd_address(mount), pd_address(dentry));
	if (choice == PD_TRY_FAST_PATH && pd_file_fast_path(check, mount, dentry))
		return true;
	check->conditions |= pd_ownership(check, file->f_inode);
	return false;
}

/* For a verb that only the rules for paths decide, such as `load` and `execute`. */
PD_INLINE bool pd_denies_open_file(struct pd_check *check, enum pd_verb verb, const struct file *file)
{
	return !pd_set_open_file(check, verb, file, PD_TRY_FAST_PATH) && pd_denies(check, pd_match_file);
}

/* Access mode 3 can neither read nor write, but its ioctls can. */
PD_INLINE bool pd_can_write(const struct file *file)
{
	return file->f_flags & K_O_ACCMODE;
}

PD_INLINE bool pd_denies_open_device(struct pd_check *check, const struct file *file,
                                     enum pd_path_choice choice)
{
	pd_set_device(check, file->f_inode->i_mode, file->f_inode->i_rdev,
	              pd_can_write(file) ? PD_MAY_WRITE : PD_MAY_READ);
	if (choice == PD_TRY_FAST_PATH && pd_key_fast_path(check, PD_SPACE_DEVICE))
		return false;
	check->peer = pd_terminal_holder(pd_address(file->f_path.dentry), pd_has_host_root());
	return pd_denies(check, pd_match_held_device);
}

/* For a file of proc whose path is allowed. Returns a hook's result. */
PD_INLINE int pd_check_inspected(struct pd_check *check)
{
	__u64 cgroup = pd_find_process_inspected(check->dentry);

	return pd_hook_result(cgroup && pd_denies_peer(check, PD_INSPECT, cgroup), K_EACCES);
}

/* Whether the task may have this descriptor. Returns a hook's result. */
PD_INLINE int pd_check_descriptor(struct pd_check *check, const struct file *file, enum pd_verb verb,
                                  enum pd_path_choice choice)
{
	const struct inode *inode = file->f_inode;
	__u32 mode = inode->i_mode;

	if (pd_is_device(mode))
		return pd_hook_result(pd_denies_open_device(check, file, choice), K_EACCES);
	if (verb == PD_WRITE && mode & (K_S_ISUID | K_S_ISGID))
		check->conditions = pd_unknown(pd_set_id_conditions(mode));
	if (pd_set_open_file(check, verb, file, choice))
		return check->position.flags & PD_POSITION_IN_PROC ? pd_check_inspected(check) : 0;
	/* What is made and removed there is judged in layers.h. */
	if (pd_is_layer_mount(check->mount) && pd_is_mounting_in_user_namespace())
		return 0;
	check->flags |= PD_CHECK_OPENS | (pd_is_directory(file->f_inode->i_mode) ? PD_CHECK_DIRECTORY : 0);
	if (pd_denies_file(check))
		return pd_hook_result(true, K_EACCES);
	/* Some files stand for something that has a verb of its own. */
	if (check->verb == PD_WRITE && pd_find_process_written(check, pd_address(file->f_inode)))
		return pd_hook_result(pd_denies_peer(check, PD_SIGNAL, check->peer), K_EPERM);
	if (file->f_inode->i_sb->s_magic == K_PROC_SUPER_MAGIC)
		return pd_check_inspected(check);
	return pd_hook_result(
	        pd_is_queue(file->f_inode) && pd_denies_ipc(check, pd_address(file->f_inode), 0), K_EPERM);
}

#endif
