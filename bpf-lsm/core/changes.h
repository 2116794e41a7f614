/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks on a change to a file other than through its contents: size, mode, owner, times, xattrs, ACLs. */
#ifndef PADDOCK_CORE_CHANGES_H
#define PADDOCK_CORE_CHANGES_H

#include "bpf-lsm/core/files.h"
#include "bpf-lsm/core/mount_notes.h"
#include "bpf-lsm/core/overlay.h"
#include "bpf-lsm/core/owners.h"

PD_INLINE bool pd_denies_change(struct pd_check *check, __u64 vfsmount, const struct dentry *dentry,
                                __u8 conditions)
{
	pd_set_file(check, PD_WRITE, vfsmount, pd_address(dentry));
	check->conditions = conditions | pd_ownership(check, pd_inode_of(dentry));
	check->flags |= pd_is_directory(pd_mode_of(dentry)) ? PD_CHECK_DIRECTORY : 0;
	return pd_denies_file(check);
}

/* Returns a hook's result. */
PD_INLINE int pd_check_change(const struct vfsmount *mount, const struct dentry *dentry, __u8 conditions)
{
	struct pd_check check;

	return pd_hook_result(pd_check_begin(&check) &&
	                              pd_denies_change(&check, pd_address(mount), dentry, conditions),
	                      K_EACCES);
}

PD_INLINE int pd_match_unknown_mount(struct pd_check *check)
{
	return pd_match_fail(check, PD_BY_UNKNOWN_MOUNT);
}

/* As pd_check_begin(), for the hooks that get no mount, and so cannot tell a layer's file by it. */
PD_INLINE bool pd_check_begin_mountless(struct pd_check *check)
{
	return !pd_is_layer_change() && pd_check_begin(check);
}

/* In a user namespace that every instance made, the task could have bound the file anywhere to no effect. */
PD_INLINE bool pd_any_mount_serves(struct pd_check *check)
{
	return pd_all_made_namespace(check, pd_mount_namespace_level(pd_own_namespace()));
}

PD_INLINE bool pd_denies_mountless(struct pd_check *check, const struct dentry *dentry, __u8 conditions)
{
	__u64 vfsmount = pd_take_noted_mount(pd_address(dentry)) ?: pd_find_only_mount(pd_address(dentry));

	if (!vfsmount && (pd_any_mount_serves(check) || pd_is_mounting_in_user_namespace()) &&
	    (vfsmount = pd_search_outside(pd_address(dentry), pd_own_namespace(), 0)))
		vfsmount += OFFSET(mount, mnt);
	if (vfsmount)
		return pd_denies_change(check, vfsmount, dentry, conditions);
	pd_set_verb(check, PD_WRITE, PD_KIND_FILE);
	check->mount = 0;
	check->dentry = pd_address(dentry);
	return pd_denies(check, pd_match_unknown_mount);
}

#endif
