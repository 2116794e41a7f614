/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Changing a file other than through its contents: size, mode, owner, times, xattrs, ACLs. An `idmap`
 * argument has one type on 6.1 and another later, and is never read.
 */
#ifndef PADDOCK_HOOKS_ATTRIBUTES_H
#define PADDOCK_HOOKS_ATTRIBUTES_H

#include "bpf-lsm/core/changes.h"
#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/layers.h"
#include "bpf-lsm/match/set_id.h"

/* Opening with O_TRUNC comes here too, and the open has been checked. */
PD_INLINE int pd_check_truncate(const struct vfsmount *mount, const struct dentry *dentry)
{
	__u32 call = pd_system_call();

	if (call == K_NR_open || call == K_NR_openat)
		return 0;
	return pd_check_change(mount, dentry, pd_set_id_conditions(pd_mode_of(dentry)));
}

SEC("lsm/path_truncate")
int BPF_PROG(pd_path_truncate, const struct path *path)
{
	return pd_check_truncate(path->mnt, path->dentry);
}

/* ftruncate(2), since 6.2. */
SEC("lsm/file_truncate")
int BPF_PROG(pd_file_truncate__if_present, const struct file *file)
{
	return pd_check_truncate(file->f_path.mnt, file->f_path.dentry);
}

SEC("lsm/path_chmod")
int BPF_PROG(pd_path_chmod, const struct path *path, umode_t permissions)
{
	__u32 mode = (pd_mode_of(path->dentry) & K_S_IFMT) | (permissions & 07777);

	return pd_check_change(path->mnt, path->dentry, pd_set_id_conditions(mode));
}

/*
 * A rootless container's runtime tries to give its streams to the container's user, even /dev/null. It goes
 * on only after EPERM, which is what the kernel would have said. One that a launcher runs has its pass.
 */
SEC("lsm/path_chown")
int BPF_PROG(pd_path_chown, const struct path *path)
{
	struct pd_check check;

	if (!pd_check_begin(&check))
		return 0;
	if (pd_is_device(pd_mode_of(path->dentry)) &&
	    pd_all_made_namespace(&check, pd_credentials_level(pd_current_credentials())))
		check.flags = PD_CHECK_QUIET;
	if (!pd_denies_change(&check, pd_address(path->mnt), path->dentry, 0))
		return 0;
	return pd_either(check.flags & PD_CHECK_QUIET, -K_EPERM, -K_EACCES);
}

/* The hooks below get no mount, so these two note it. */
SEC("fentry/mnt_want_write")
int BPF_PROG(pd_want_write, const struct vfsmount *mount)
{
	pd_note_mount(mount);
	return 0;
}

SEC("fentry/mnt_want_write_file")
int BPF_PROG(pd_want_write_file, const struct file *file)
{
	pd_note_mount(file->f_path.mnt);
	return 0;
}

/* Only setting the times gets here without passing a hook above, and an overlay's copy of a file's mode. */
PD_INLINE int pd_check_setattr(const struct dentry *dentry, const struct iattr *change)
{
	const struct inode *inode = pd_inode_of(dentry);
	struct pd_check check;
	__u8 conditions;

	if (pd_is_layer_change()) {
		conditions = change->ia_valid & K_ATTR_MODE ? pd_set_id_conditions(change->ia_mode) : 0;
		return pd_hook_result(conditions &&
		                              pd_denies_layer_change(&check, dentry, pd_unknown(conditions)),
		                      K_EACCES);
	}
	if (!(change->ia_valid & (K_ATTR_TIMES_SET | K_ATTR_TOUCH)) || !pd_check_begin(&check))
		return 0;
	if (inode && pd_is_device(inode->i_mode))
		return pd_hook_result(
		        pd_denies_device(&check, inode->i_mode, inode->i_rdev, PD_MAY_WRITE, PD_FULL_PATH),
		        K_EACCES);
	return pd_hook_result(pd_denies_mountless(&check, dentry, 0), K_EACCES);
}

SEC("lsm/inode_setattr")
int BPF_PROG(pd_inode_setattr__args2, const struct dentry *dentry, const struct iattr *change)
{
	return pd_check_setattr(dentry, change);
}

SEC("lsm/inode_setattr")
int BPF_PROG(pd_inode_setattr__args3, const void *idmap, const struct dentry *dentry,
             const struct iattr *change)
{
	return pd_check_setattr(dentry, change);
}

enum pd_xattr {
	PD_XATTR_PLAIN,
	PD_XATTR_CAPABILITIES,
	PD_XATTR_PRIVILEGED,
	PD_XATTR_ACL,
};

/* An ACL sets the group's rights, and so can put to work a set-gid bit that gave nothing. */
PD_INLINE __u8 pd_acl_conditions(const struct dentry *dentry)
{
	return pd_set_id_conditions(pd_mode_of(dentry)) ? PD_IF_GRANTS_ID : 0;
}

PD_FUNCTION int pd_xattr_type(__u64 address)
{
	char name[24] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)address);
	if (PD_IS_TEXT(name, "security.capability"))
		return PD_XATTR_CAPABILITIES;
	if (PD_IS_TEXT(name, "security.selinux"))
		return PD_XATTR_PLAIN;
	if (!bpf_strncmp(name, 7, "system."))
		return PD_XATTR_ACL;
	return !bpf_strncmp(name, 9, "security.") || !bpf_strncmp(name, 8, "trusted.") ? PD_XATTR_PRIVILEGED
	                                                                               : PD_XATTR_PLAIN;
}

PD_INLINE int pd_check_xattr(const struct dentry *dentry, const char *name, bool sets)
{
	struct pd_check check;
	__u8 conditions = 0;
	int type;

	/* A copy-up brings the lower file's capabilities along. */
	if (pd_is_layer_change())
		return pd_hook_result(sets && pd_xattr_type(pd_address(name)) == PD_XATTR_CAPABILITIES &&
		                              pd_denies_layer_change(&check, dentry, PD_SET_ID_CONDITIONS),
		                      K_EACCES);
	if (!pd_check_begin(&check))
		return 0;
	type = pd_xattr_type(pd_address(name));
	/* Linux 6.1 leaves this test out for `security.` whenever BPF is an active LSM. */
	if (type == PD_XATTR_PRIVILEGED && pd_denies_number(&check, PD_CAPABILITY, K_CAP_SYS_ADMIN))
		return pd_hook_result(true, K_EPERM);
	if (sets && type == PD_XATTR_CAPABILITIES)
		conditions = PD_SET_ID_CONDITIONS;
	else if (sets && type == PD_XATTR_ACL)
		conditions = pd_acl_conditions(dentry);
	return pd_hook_result(pd_denies_mountless(&check, dentry, pd_unknown(conditions)), K_EACCES);
}

SEC("lsm/inode_setxattr")
int BPF_PROG(pd_inode_setxattr, const void *idmap, const struct dentry *dentry, const char *name)
{
	return pd_check_xattr(dentry, name, true);
}

SEC("lsm/inode_removexattr")
int BPF_PROG(pd_inode_removexattr, const void *idmap, const struct dentry *dentry, const char *name)
{
	return pd_check_xattr(dentry, name, false);
}

PD_INLINE int pd_check_mountless(const struct dentry *dentry, __u8 conditions)
{
	struct pd_check check;

	return pd_hook_result(pd_check_begin_mountless(&check) &&
	                              pd_denies_mountless(&check, dentry, conditions),
	                      K_EACCES);
}

/* Before 6.2, ACLs reach the hooks for xattrs. */
SEC("lsm/inode_set_acl")
int BPF_PROG(pd_inode_set_acl__if_present, const void *idmap, const struct dentry *dentry)
{
	return pd_check_mountless(dentry, pd_unknown(pd_acl_conditions(dentry)));
}

SEC("lsm/inode_remove_acl")
int BPF_PROG(pd_inode_remove_acl__if_present, const void *idmap, const struct dentry *dentry)
{
	return pd_check_mountless(dentry, 0);
}

/* file_setattr(2), since 6.17. The ioctls come here too, after their own hook. */
SEC("lsm/inode_file_setattr")
int BPF_PROG(pd_inode_file_setattr__if_present, const struct dentry *dentry)
{
	return pd_check_mountless(dentry, 0);
}

#endif
