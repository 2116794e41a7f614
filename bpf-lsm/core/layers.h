/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layers of an overlay that an instance mounted itself. Its files go by their paths in the upper layer,
 * which says nothing of where a lower one's came from. So what it does to its layers is judged too.
 */
#ifndef PADDOCK_CORE_LAYERS_H
#define PADDOCK_CORE_LAYERS_H

#include "bpf-lsm/core/files.h"

/* A hook that has only a dentry leaves the mount to be found. */
PD_FUNCTION int pd_find_layers_mount(struct pd_check *check)
{
	if (!check)
		return false;
	check->mount = check->mount   ?: pd_search_outside(check->dentry, pd_judged_namespace(check), 0)
	                              ?: pd_search_outside(check->dentry, pd_own_namespace(), 0);
	return check->mount != 0;
}

PD_INLINE int pd_match_layer(struct pd_check *check)
{
	if (!pd_made_namespace(check, check->namespace_level))
		return false;
	return check->dentry && pd_find_layers_mount(check) ? pd_match_file(check)
	                                                    : pd_match_fail(check, PD_BY_NO_OUTSIDE_NAME);
}

/* `level` is that of the overlay's user namespace. */
PD_INLINE bool pd_denies_layer(struct pd_check *check, enum pd_verb verb, __u64 mount, __u64 dentry,
                               __u32 level)
{
	__u64 inode = PEEK(dentry, dentry, d_inode);

	pd_set_verb(check, verb, PD_KIND_FILE);
	check->mount = mount;
	check->dentry = dentry;
	check->namespace_level = level;
	check->conditions &= ~PD_IF_OWNED;
	check->conditions |=
	        pd_unknown(!inode || pd_owns(mount, PEEK(inode, inode, i_uid.val)) ? PD_IF_OWNED : 0);
	return pd_denies(check, pd_match_layer);
}

/* `file` is 0 if it could not be found. */
PD_INLINE bool pd_denies_layers_file(struct pd_check *check, enum pd_verb verb, __u64 file, __u32 level)
{
	return pd_denies_layer(check, verb, pd_mount_of(PEEK(file, file, f_path.mnt)),
	                       PEEK(file, file, f_path.dentry), level);
}

/* 0 unless it is an overlay that was mounted in a user namespace. */
PD_INLINE __u32 pd_overlay_level(__u64 dentry)
{
	return !PD_BASIC && pd_magic_of(dentry) == K_OVERLAYFS_SUPER_MAGIC
	               ? pd_file_system_level(PEEK(dentry, dentry, d_sb))
	               : 0;
}

/*
 * The layer's file behind an overlay's, or 0. An overlay keeps it as its private data, and from Linux 6.13 on
 * in the first word of that. There is no BTF to ask, but the right one points back.
 */
PD_FUNCTION __u64 pd_layers_file(__u64 file)
{
	__u64 behind = PEEK(file, file, private_data), dentry = PEEK(file, file, f_path.dentry);

	if (!HAS(backing_file, user_path))
		return 0;
	if (PEEK(backing_file, pd_peek(behind, sizeof(behind)), user_path.dentry) == dentry)
		return pd_peek(behind, sizeof(behind));
	return PEEK(backing_file, behind, user_path.dentry) == dentry ? behind : 0;
}

/* For `load` and `execute`, after the file itself has been allowed. */
PD_INLINE bool pd_denies_code_in_layer(struct pd_check *check, enum pd_verb verb, const struct file *file)
{
	__u32 level;

	if (PD_BASIC || file->f_inode->i_sb->s_magic != K_OVERLAYFS_SUPER_MAGIC)
		return false;
	level = pd_overlay_level(check->dentry);
	return level && pd_denies_layers_file(check, verb, pd_layers_file(pd_address(file)), level);
}

/* While an overlay works on its layers: the level of its user namespace, or 0 if they are not judged. */
PD_INLINE __u32 pd_layers_level(void)
{
	return PD_BASIC ? 0 : pd_credentials_level(pd_current_credentials());
}

/* For what an overlay changes with no hook that has a path. It begins the check. */
PD_INLINE bool pd_denies_layer_change(struct pd_check *check, const struct dentry *dentry, __u8 conditions)
{
	__u32 level = pd_layers_level();

	if (!level || !pd_check_begin(check))
		return false;
	check->conditions = conditions;
	return pd_denies_layer(check, PD_WRITE, 0, pd_address(dentry), level);
}

/* Mounting an overlay empties and makes a directory in its work directory. Returns a hook's result. */
PD_INLINE int pd_check_work_directory(const struct dentry *dentry)
{
	struct pd_check check;

	return pd_hook_result(pd_is_mounting_in_user_namespace() && pd_denies_layer_change(&check, dentry, 0),
	                      K_EACCES);
}

#endif
