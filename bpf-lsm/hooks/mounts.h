/* SPDX-License-Identifier: GPL-2.0-only */
/* Unmounts. After one of the host's, a container may still have the file system. */
#ifndef PADDOCK_HOOKS_MOUNTS_H
#define PADDOCK_HOOKS_MOUNTS_H

#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/unmounts.h"

SEC("lsm/sb_umount")
int BPF_PROG(pd_sb_umount, const struct vfsmount *mount)
{
	struct pd_check check;

	if (pd_check_begin(&check) && pd_denies_number(&check, PD_KERNEL, PD_KERNEL_MOUNT))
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
