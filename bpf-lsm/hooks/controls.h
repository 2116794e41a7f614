/* SPDX-License-Identifier: GPL-2.0-only */
/* ioctl and fcntl commands that do more than the descriptor's access mode suggests, and SIGIO. */
#ifndef PADDOCK_HOOKS_CONTROLS_H
#define PADDOCK_HOOKS_CONTROLS_H

#include "bpf-lsm/core/changes.h"
#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/senders.h"

SEC("lsm/file_fcntl")
int BPF_PROG(pd_file_fcntl, const struct file *file, unsigned int command, unsigned long argument)
{
	struct pd_check check;

	if (command != K_F_SETOWN && command != K_F_SETOWN_EX && command != K_F_SETSIG &&
	    !(command == K_F_SETFL && argument & K_FASYNC))
		return 0;
	return pd_hook_result(pd_check_begin(&check) && pd_denies_signal_setup(&check, file), K_EPERM);
}

/* It cannot refuse. Calls that could aim at another process were noted by fcntl and ioctl, which can. */
SEC("lsm/file_set_fowner")
int BPF_PROG(pd_file_set_fowner, const struct file *file)
{
	struct pd_check check;

	if (pd_check_begin(&check))
		pd_note_sender(&check, pd_address(file));
	else
		pd_forget_sender(pd_address(file));
	return 0;
}

/* The current task is whichever was interrupted. */
SEC("lsm/file_send_sigiotask")
int BPF_PROG(pd_file_send_sigiotask, const struct task_struct *target, const struct fown_struct *owner)
{
	__u64 address = pd_address(owner);
	__u64 file = HAS(fown_struct___apart, file) ? PEEK(fown_struct___apart, address, file)
	                                            : address - OFFSET(file___embedded_owner, f_owner);

	return pd_hook_result(pd_denies_sigio(file, target), K_EPERM);
}

enum pd_ioctl {
	PD_IOCTL_PLAIN,
	PD_IOCTL_WRITES,
	PD_IOCTL_MOUNTS,
	PD_IOCTL_TYPES,
	PD_IOCTL_SIGNALS,
};

/* ext4 has its own numbers for setting the generation. */
#define EXT4_SETVERSION 0x40086604
#define EXT4_SETVERSION32 0x40046604

PD_FUNCTION int pd_ioctl_type(__u32 command)
{
	switch (command) {
	case K_FS_IOC_SETFLAGS:
	case K_FS_IOC32_SETFLAGS:
	case K_FS_IOC_FSSETXATTR:
	case K_FS_IOC_SETVERSION:
	case K_FS_IOC32_SETVERSION:
	case EXT4_SETVERSION:
	case EXT4_SETVERSION32:
	case K_FS_IOC_ENABLE_VERITY:
	case K_FS_IOC_SET_ENCRYPTION_POLICY:
	case K_BTRFS_IOC_SUBVOL_SETFLAGS:
		return PD_IOCTL_WRITES;
	case K_BTRFS_IOC_SNAP_CREATE:
	case K_BTRFS_IOC_SNAP_CREATE_V2:
	case K_BTRFS_IOC_SUBVOL_CREATE:
	case K_BTRFS_IOC_SUBVOL_CREATE_V2:
	case K_BTRFS_IOC_SNAP_DESTROY:
	case K_BTRFS_IOC_SNAP_DESTROY_V2:
	case K_FUSE_DEV_IOC_BACKING_OPEN:
		return PD_IOCTL_MOUNTS;
	case K_TIOCSTI:
	case K_TIOCLINUX:
		return PD_IOCTL_TYPES;
	case K_FIOASYNC:
	case K_FIOSETOWN:
	case K_SIOCSPGRP:
		return PD_IOCTL_SIGNALS;
	default:
		return PD_IOCTL_PLAIN;
	}
}

PD_INLINE int pd_check_ioctl(const struct file *file, __u32 command)
{
	int type = pd_ioctl_type(command);
	struct pd_check check;

	if (type == PD_IOCTL_PLAIN || !pd_check_begin(&check))
		return 0;
	if (type == PD_IOCTL_SIGNALS)
		return pd_hook_result(pd_denies_signal_setup(&check, file), K_EPERM);
	/* A snapshot or FUSE passthrough shows files under a new path, as a mount does. */
	if (type == PD_IOCTL_MOUNTS)
		return pd_hook_result(pd_denies_number(&check, PD_KERNEL, PD_KERNEL_MOUNT), K_EPERM);
	/* Typing into a terminal commands whoever reads it. Newer kernels ask for this capability too. */
	if (type == PD_IOCTL_TYPES)
		return pd_hook_result(pd_denies_number(&check, PD_CAPABILITY, K_CAP_SYS_ADMIN), K_EPERM);
	return pd_hook_result(pd_denies_change(&check, pd_address(file->f_path.mnt), file->f_path.dentry, 0),
	                      K_EACCES);
}

SEC("lsm/file_ioctl")
int BPF_PROG(pd_file_ioctl, const struct file *file, unsigned int command)
{
	return pd_check_ioctl(file, command);
}

/* Before 6.1.76, 32-bit calls reach the hook above. */
SEC("lsm/file_ioctl_compat")
int BPF_PROG(pd_file_ioctl_compat__if_present, const struct file *file, unsigned int command)
{
	return pd_check_ioctl(file, command);
}

#endif
