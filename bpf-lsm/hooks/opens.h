/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting at a file's contents: open, receive, watch, map. */
#ifndef PADDOCK_HOOKS_OPENS_H
#define PADDOCK_HOOKS_OPENS_H

#include "bpf-lsm/core/interpreters.h"
#include "bpf-lsm/core/layers.h"
#include "bpf-lsm/core/open_files.h"
#include "bpf-lsm/core/overlay.h"
#include "bpf-lsm/core/pass_changes.h"

/* An overlay writes only to its upper layer, by whose paths the caller's own open was judged. */
PD_INLINE int pd_check_layer_open(struct pd_check *check, const struct file *file)
{
	__u32 level = pd_layers_level();

	return pd_hook_result(level && !pd_can_write(file) && !pd_is_mounting_in_user_namespace() &&
	                              pd_check_begin(check) &&
	                              pd_denies_layers_file(check, PD_READ, pd_address(file), level),
	                      K_EACCES);
}

/* Every open but O_PATH, those that exec makes included. */
SEC("lsm/file_open")
int BPF_PROG(pd_file_open, const struct file *file)
{
	const struct task_struct *task;
	struct pd_check check;
	enum pd_verb verb;
	__u32 flags;

	/* path_mknod has just allowed writing a file that this open made. */
	if (file->f_mode & K_FMODE_CREATED)
		return 0;
	task = pd_trusted_current();
	if (pd_is_layer_open(task, file))
		return pd_check_layer_open(&check, file);
	if (!pd_check_begin_as(&check, task))
		return 0;
	flags = file->f_flags;
	verb = flags & (K_O_ACCMODE | K_O_TRUNC) ? PD_WRITE : PD_READ;
	if (flags & K_FMODE_EXEC) {
		/* Any other file that exec opens reaches bprm_check_security. */
		if (!pd_stop_expecting_interpreter())
			return 0;
		verb = PD_LOAD;
		check.flags = PD_CHECK_EXEC;
	}
	return pd_check_descriptor(&check, file, verb, PD_TRY_FAST_PATH);
}

/* A descriptor arrives over a socket, or by pidfd_getfd(2). */
SEC("lsm/file_receive")
int BPF_PROG(pd_file_receive, const struct file *file)
{
	struct pd_check check;

	/* A path descriptor gives nothing until it is used, which is checked. */
	if (file->f_flags & K_O_PATH || !pd_check_begin(&check))
		return 0;
	return pd_check_descriptor(&check, file, pd_can_write(file) ? PD_WRITE : PD_READ, PD_FULL_PATH);
}

/* A watch by inotify, fanotify or dnotify counts as reading. */
SEC("lsm/path_notify")
int BPF_PROG(pd_path_notify, const struct path *path)
{
	const struct inode *inode = pd_inode_of(path->dentry);
	struct pd_check check;

	if (!inode || !pd_check_begin(&check))
		return 0;
	if (pd_is_device(inode->i_mode))
		return pd_hook_result(
		        pd_denies_device(&check, inode->i_mode, inode->i_rdev, PD_MAY_READ, PD_FULL_PATH),
		        K_EACCES);
	pd_set_file(&check, PD_READ, pd_address(path->mnt), pd_address(path->dentry));
	check.conditions = pd_ownership(&check, inode);
	check.flags = pd_is_directory(inode->i_mode) ? PD_CHECK_DIRECTORY : 0;
	return pd_hook_result(pd_denies(&check, pd_match_file), K_EACCES);
}

/* `file` is NULL for anonymous memory. `protection` includes what the task's personality adds. */
SEC("lsm/mmap_file")
int BPF_PROG(pd_mmap_file, const struct file *file, unsigned long requested, unsigned long protection)
{
	struct pd_check check;

	if (!(protection & K_PROT_EXEC) || !pd_is_present(file))
		return 0;
	pd_pass_before_load(file);
	if (!pd_check_begin_fast(&check) || pd_is_device(file->f_inode->i_mode))
		return 0;
	return pd_hook_result(pd_denies_open_file(&check, PD_LOAD, file) ||
	                              pd_denies_code_in_layer(&check, PD_LOAD, file),
	                      K_EACCES);
}

/* Making a file's mapping executable later is loading it too. */
SEC("lsm/file_mprotect")
int BPF_PROG(pd_file_mprotect, const struct vm_area_struct *area, unsigned long requested,
             unsigned long protection)
{
	const struct file *file = area->vm_file;
	struct pd_check check;
	__u32 level;

	if (!(protection & K_PROT_EXEC) || !file || area->vm_flags & K_VM_EXEC)
		return 0;
	pd_pass_before_load(file);
	if (!pd_check_begin(&check) || pd_is_device(file->f_inode->i_mode))
		return 0;
	pd_set_open_file(&check, PD_LOAD, file, PD_FULL_PATH);
	/* An overlay has put its layer's file in the mapping. */
	if (HAS(backing_file, user_path) && file->f_mode & K_FMODE_NOACCOUNT)
		pd_set_file(&check, PD_LOAD, PEEK(backing_file, pd_address(file), user_path.mnt),
		            PEEK(backing_file, pd_address(file), user_path.dentry));
	level = pd_overlay_level(check.dentry);
	return pd_hook_result(
	        pd_denies(&check, pd_match_file) ||
	                (level && pd_denies_layers_file(&check, PD_LOAD, pd_address(file), level)),
	        K_EACCES);
}

#endif
