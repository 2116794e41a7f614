/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks on a directory entry that is about to be made or removed. */
#ifndef PADDOCK_CORE_ENTRIES_H
#define PADDOCK_CORE_ENTRIES_H

#include "bpf-lsm/core/fast_path.h"
#include "bpf-lsm/core/files.h"

PD_INLINE __u8 pd_entry_flags(const struct dentry *dentry)
{
	const struct inode *inode = pd_inode_of(dentry);

	if (!inode)
		return PD_CHECK_CREATES;
	return pd_is_directory(inode->i_mode) ? PD_CHECK_DIRECTORY : 0;
}

/* Returns true if the fast path allows it. If not, the check is ready for pd_denies_file(). */
PD_INLINE bool pd_set_entry(struct pd_check *check, enum pd_verb verb, const struct path *directory,
                            const struct dentry *dentry, enum pd_path_choice choice)
{
	const struct vfsmount *mount = directory->mnt;

	pd_set_file(check, verb, pd_address(mount), pd_address(dentry));
	if (choice == PD_TRY_FAST_PATH && pd_file_fast_path(check, mount, dentry))
		return true;
	check->conditions |= pd_ownership(check, pd_inode_of(dentry));
	check->flags = pd_entry_flags(dentry);
	return false;
}

/* Returns a hook's result. */
PD_INLINE int pd_check_entry(const struct path *directory, const struct dentry *dentry, __u8 flags,
                             enum pd_path_choice choice)
{
	struct pd_check check;

	if (!(choice == PD_TRY_FAST_PATH ? pd_check_begin_fast(&check) : pd_check_begin(&check)) ||
	    pd_set_entry(&check, PD_WRITE, directory, dentry, choice))
		return 0;
	check.flags |= flags;
	return pd_hook_result(pd_denies_file(&check), K_EACCES);
}

#endif
