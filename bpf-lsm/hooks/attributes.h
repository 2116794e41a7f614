/* SPDX-License-Identifier: GPL-2.0-only */
/* Changing a file other than through its contents: size, mode, owner, times, xattrs, ACLs. */
#ifndef PADDOCK_HOOKS_ATTRIBUTES_H
#define PADDOCK_HOOKS_ATTRIBUTES_H

#include "bpf-lsm/core/mount_notes.h"
#include "bpf-lsm/hooks/opens.h"
#include "bpf-lsm/hooks/privilege.h"

PD_INLINE bool pd_denies_change(struct pd_check *check, __u64 vfsmount, const struct dentry *dentry,
                                __u8 conditions)
{
	pd_ask_file(check, PD_WRITE, vfsmount, pd_address(dentry));
	check->conditions = conditions | pd_ownership(check, pd_inode_of(dentry));
	check->flags = pd_is_directory(pd_mode_of(dentry)) ? PD_CHECK_DIRECTORY : 0;
	return pd_denies_file(check);
}

PD_INLINE int pd_check_change(const struct vfsmount *mount, const struct dentry *dentry, __u8 conditions)
{
	struct pd_check check;

	return pd_result(pd_begin(&check) && pd_denies_change(&check, pd_address(mount), dentry, conditions),
	                 K_EACCES);
}

/* Opening with O_TRUNC comes here too, and the open has settled it. */
PD_INLINE int pd_check_truncate(const struct vfsmount *mount, const struct dentry *dentry)
{
	__u32 call = pd_system_call();

	if (call == K_NR_open || call == K_NR_openat)
		return 0;
	return pd_check_change(mount, dentry, pd_is_set_id(pd_mode_of(dentry)) ? PD_IF_SET_ID : 0);
}

SEC("lsm/path_truncate")
int pd_path_truncate(const __u64 *context)
{
	const struct path *path = ARGUMENT(const struct path *, 0);

	return pd_check_truncate(path->mnt, path->dentry);
}

SEC("lsm/file_truncate")
int pd_file_truncate__if_present(const __u64 *context)
{
	const struct file *file = ARGUMENT(const struct file *, 0);

	return pd_check_truncate(file->f_path.mnt, file->f_path.dentry);
}

SEC("lsm/path_chmod")
int pd_path_chmod(const __u64 *context)
{
	const struct path *path = ARGUMENT(const struct path *, 0);
	__u32 mode = (pd_mode_of(path->dentry) & K_S_IFMT) | (context[1] & 07777);

	return pd_check_change(path->mnt, path->dentry, pd_is_set_id(mode) ? PD_IF_SET_ID : 0);
}

SEC("lsm/path_chown")
int pd_path_chown(const __u64 *context)
{
	const struct path *path = ARGUMENT(const struct path *, 0);

	return pd_check_change(path->mnt, path->dentry, 0);
}

PD_INLINE int pd_judge_unknown_mount(struct pd_check *check)
{
	return pd_match_fail(check, PD_BY_UNKNOWN_MOUNT);
}

/* An overlay repeats the change on a layer as its mounter. io_uring also borrows credentials, but in workers.
 */
PD_INLINE bool pd_begin_mountless(struct pd_check *check)
{
	if (pd_acts_for_another() && (!(pd_current()->flags & K_PF_IO_WORKER) || pd_acts_for_root_overlay()))
		return false;
	return pd_begin(check);
}

PD_INLINE int pd_check_mountless(struct pd_check *check, const struct dentry *dentry, __u8 conditions)
{
	__u64 vfsmount = pd_take_noted_mount(pd_address(dentry)) ?: pd_find_only_mount(pd_address(dentry));

	if (vfsmount)
		return pd_result(pd_denies_change(check, vfsmount, dentry, conditions), K_EACCES);
	pd_ask(check, PD_WRITE, PD_KIND_FILE);
	check->mount = 0;
	check->dentry = pd_address(dentry);
	return pd_result(pd_denies(check, pd_judge_unknown_mount), K_EACCES);
}

PD_INLINE int pd_check_times(const struct dentry *dentry, const struct iattr *change)
{
	const struct inode *inode = pd_inode_of(dentry);
	struct pd_check check;

	if (!(change->ia_valid & (K_ATTR_TIMES_SET | K_ATTR_TOUCH)) || !pd_begin_mountless(&check))
		return 0;
	if (inode && pd_is_device(inode->i_mode))
		return pd_result(pd_denies_device(&check, inode->i_mode, inode->i_rdev, PD_MAY_WRITE, false),
		                 K_EACCES);
	return pd_check_mountless(&check, dentry, 0);
}

SEC("lsm/inode_setattr")
int pd_inode_setattr__args2(const __u64 *context)
{
	return pd_check_times(ARGUMENT(const struct dentry *, 0), ARGUMENT(const struct iattr *, 1));
}

SEC("lsm/inode_setattr")
int pd_inode_setattr__args3(const __u64 *context)
{
	return pd_check_times(ARGUMENT(const struct dentry *, 1), ARGUMENT(const struct iattr *, 2));
}

enum pd_xattr {
	PD_XATTR_PLAIN,
	PD_XATTR_CAPABILITIES,
	PD_XATTR_PRIVILEGED,
};

PD_FUNCTION int pd_xattr_type(__u64 address)
{
	char name[24] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)address);
	if (PD_IS_TEXT(name, "security.capability"))
		return PD_XATTR_CAPABILITIES;
	if (PD_IS_TEXT(name, "security.selinux"))
		return PD_XATTR_PLAIN;
	return !bpf_strncmp(name, 9, "security.") || !bpf_strncmp(name, 8, "trusted.") ? PD_XATTR_PRIVILEGED
	                                                                               : PD_XATTR_PLAIN;
}

PD_INLINE int pd_check_xattr(const __u64 *context, bool sets)
{
	struct pd_check check;
	int type;

	if (!pd_begin_mountless(&check))
		return 0;
	type = pd_xattr_type(pd_address(ARGUMENT(const void *, 2)));
	/* Linux 6.1 leaves this test out for `security.` whenever BPF is an active LSM. */
	if (type == PD_XATTR_PRIVILEGED && pd_denies_number(&check, PD_CAPABILITY, K_CAP_SYS_ADMIN))
		return pd_result(true, K_EPERM);
	return pd_check_mountless(&check, ARGUMENT(const struct dentry *, 1),
	                          sets && type == PD_XATTR_CAPABILITIES ? PD_IF_SET_ID : 0);
}

SEC("lsm/inode_setxattr")
int pd_inode_setxattr(const __u64 *context)
{
	return pd_check_xattr(context, true);
}

SEC("lsm/inode_removexattr")
int pd_inode_removexattr(const __u64 *context)
{
	return pd_check_xattr(context, false);
}

PD_INLINE int pd_check_acl(const __u64 *context)
{
	struct pd_check check;

	return pd_begin_mountless(&check) ? pd_check_mountless(&check, ARGUMENT(const struct dentry *, 1), 0)
	                                  : 0;
}

SEC("lsm/inode_set_acl")
int pd_inode_set_acl__if_present(const __u64 *context)
{
	return pd_check_acl(context);
}

SEC("lsm/inode_remove_acl")
int pd_inode_remove_acl__if_present(const __u64 *context)
{
	return pd_check_acl(context);
}

/* file_setattr(2), since 6.17. The ioctls come here too, after their own hook. */
SEC("lsm/inode_file_setattr")
int pd_inode_file_setattr__if_present(const __u64 *context)
{
	struct pd_check check;

	return pd_begin_mountless(&check) ? pd_check_mountless(&check, ARGUMENT(const struct dentry *, 0), 0)
	                                  : 0;
}

#endif
