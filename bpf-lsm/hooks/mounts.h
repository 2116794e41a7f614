/* SPDX-License-Identifier: GPL-2.0-only */
/* Mounts and unmounts. After one of the host's unmounts, a container may still have the file system. */
#ifndef PADDOCK_HOOKS_MOUNTS_H
#define PADDOCK_HOOKS_MOUNTS_H

#include "bpf-lsm/core/layers.h"
#include "bpf-lsm/core/unmounts.h"

SEC("lsm/sb_mount")
int BPF_PROG(pd_sb_mount)
{
	struct pd_check check;

	return pd_hook_result(pd_check_begin(&check) && pd_denies_mounting(&check), K_EPERM);
}

#if !PD_BASIC
/* These three are attached only while a boundary may make user namespaces. */
SEC("lsm/inode_mkdir")
int BPF_PROG(optional_work_mkdir, const struct inode *directory, const struct dentry *dentry)
{
	return pd_check_work_directory(dentry);
}

SEC("lsm/inode_rmdir")
int BPF_PROG(optional_work_rmdir, const struct inode *directory, const struct dentry *dentry)
{
	return pd_check_work_directory(dentry);
}

SEC("lsm/inode_unlink")
int BPF_PROG(optional_work_unlink, const struct inode *directory, const struct dentry *dentry)
{
	return pd_check_work_directory(dentry);
}
#endif

SEC("lsm/sb_umount")
int BPF_PROG(pd_sb_umount, const struct vfsmount *mount)
{
	struct pd_check check;

	if (pd_check_begin(&check) && pd_denies_mounting(&check))
		return pd_hook_result(true, K_EPERM);
	pd_note_unmount(pd_mount_of(pd_address(mount)));
	return 0;
}

SEC("lsm/sb_free_security")
int BPF_PROG(pd_file_system_freed, const struct super_block *file_system)
{
	pd_sweep_unmounts(pd_address(file_system));
	return 0;
}

#endif
