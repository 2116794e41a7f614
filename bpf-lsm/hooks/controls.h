/* SPDX-License-Identifier: GPL-2.0-only */
/* ioctl and fcntl commands that do more than the descriptor's access mode suggests, and the SIGIO they set
 * up. */
#ifndef PADDOCK_HOOKS_CONTROLS_H
#define PADDOCK_HOOKS_CONTROLS_H

#include "bpf-lsm/hooks/attributes.h"

/*
 * SIGIO is sent from interrupts, on behalf of whoever set it up. So a confined task's set-up is noted by
 * file. A hook on every close would tax the host; instead an outsider's set-up drops the note, and a full map
 * is swept.
 */
PD_INLINE bool pd_is_closed(__u64 file)
{
	if (HAS(file___counted, f_count))
		return !PEEK(file___counted, file, f_count.counter);
	return (__s64)PEEK(file___referenced, file, f_ref.refcnt.counter) < 0;
}

/* An open file may be about to get its owner, so having none is not enough. */
static long pd_sweep_sender(void *map, const __u64 *file, const struct pd_sender *sender, void *unused)
{
	if (pd_is_closed(*file))
		bpf_map_delete_elem(map, file);
	return 0;
}

PD_FUNCTION int pd_store_sender(__u64 file, __u64 cgroup, __u64 boundary)
{
	struct pd_sender sender = {cgroup, pd_cgroup_id(cgroup), boundary};
	struct pd_sender *noted = bpf_map_lookup_elem(&signal_senders, &file);

	/* Replacing an entry allocates, which could fail after the hook before this one has passed. */
	if (noted)
		*noted = sender;
	if (noted || !bpf_map_update_elem(&signal_senders, &file, &sender, BPF_ANY))
		return true;
	bpf_for_each_map_elem(&signal_senders, pd_sweep_sender, NULL, 0);
	return !bpf_map_update_elem(&signal_senders, &file, &sender, BPF_ANY);
}

/* Keeps the innermost instance's level in `length`, and an enforcing boundary in `bytes`. */
PD_FUNCTION int pd_consider_sender(struct pd_check *check)
{
	if (!check)
		return 0;
	if (PD_INSTANCE_LEVEL(check->subject.instance) > check->length)
		check->length = PD_INSTANCE_LEVEL(check->subject.instance);
	if (!(pd_block_flags(check) & PD_BLOCK_AUDIT_MODE))
		check->bytes = pd_boundary_of(&check->subject);
	return 0;
}

/* Notes the instance's top cgroup, which outlasts the task's own. */
PD_INLINE bool pd_note_sender(struct pd_check *check, __u64 file)
{
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED && pd_turn_to(check, position); position++)
		pd_consider_sender(check);
	return pd_store_sender(file, pd_ancestor(check->subject.cgroup, check->length), check->bytes);
}

PD_INLINE int pd_check_signal_setup(struct pd_check *check, const struct file *file)
{
	if (pd_note_sender(check, pd_address(file)))
		return 0;
	pd_ask(check, PD_SIGNAL, PD_KIND_PEER);
	check->peer_type = PD_PEER_UNKNOWN;
	return pd_result(pd_denies(check, pd_judge_map_full), K_EPERM);
}

SEC("lsm/file_fcntl")
int pd_file_fcntl(const __u64 *context)
{
	__u32 command = context[1];
	struct pd_check check;

	if (command != K_F_SETOWN && command != K_F_SETOWN_EX && command != K_F_SETSIG &&
	    !(command == K_F_SETFL && context[2] & K_FASYNC))
		return 0;
	return pd_begin(&check) ? pd_check_signal_setup(&check, ARGUMENT(const struct file *, 0)) : 0;
}

/* It cannot refuse. Calls that could aim at another process were noted above, where they can be. */
SEC("lsm/file_set_fowner")
int pd_file_set_fowner(const __u64 *context)
{
	__u64 file = pd_address(ARGUMENT(const void *, 0));
	struct pd_check check;

	if (pd_begin(&check))
		pd_note_sender(&check, file);
	else
		bpf_map_delete_elem(&signal_senders, &file);
	return 0;
}

/* The instance is gone, and with it any way to tell which rules applied. It can have no record, but is
 * counted. */
PD_INLINE bool pd_denies_for_the_dead(__u64 boundary)
{
	if (!bpf_map_lookup_elem(&counters, &boundary))
		return false;
	pd_count(&(struct pd_report){.boundary = boundary, .logged = PD_LOGGED_DENIED, .quiet = true});
	return true;
}

SEC("lsm/file_send_sigiotask")
int pd_file_send_sigiotask(const __u64 *context)
{
	__u64 owner = pd_address(ARGUMENT(const void *, 1));
	__u64 file = HAS(fown_struct___apart, file) ? PEEK(fown_struct___apart, owner, file)
	                                            : owner - OFFSET(file___embedded_owner, f_owner);
	const struct pd_sender *sender = bpf_map_lookup_elem(&signal_senders, &file);
	struct pd_check check;
	__u64 cgroup, id;

	if (!sender)
		return 0;
	cgroup = sender->cgroup;
	id = sender->cgroup_id;
	if (pd_cgroup_id(cgroup) != id || !pd_cgroup_is_live(cgroup))
		return pd_result(pd_denies_for_the_dead(sender->boundary), K_EPERM);
	if (!pd_begin_for(&check, cgroup, id))
		return 0;
	check.flags = PD_CHECK_NO_TASK;
	return pd_result(
	        pd_denies_peer(&check, PD_SIGNAL, pd_task_cgroup(ARGUMENT(const struct task_struct *, 0))),
	        K_EPERM);
}

enum pd_ioctl {
	PD_IOCTL_PLAIN,
	PD_IOCTL_WRITES,
	PD_IOCTL_SUBVOLUME,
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
		return PD_IOCTL_SUBVOLUME;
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

PD_INLINE int pd_check_ioctl(const __u64 *context)
{
	const struct file *file = ARGUMENT(const struct file *, 0);
	int type = pd_ioctl_type(context[1]);
	struct pd_check check;

	if (type == PD_IOCTL_PLAIN || !pd_begin(&check))
		return 0;
	if (type == PD_IOCTL_SIGNALS)
		return pd_check_signal_setup(&check, file);
	/* A snapshot shows a tree under a new name, as a mount does. */
	if (type == PD_IOCTL_SUBVOLUME)
		return pd_result(pd_denies_number(&check, PD_KERNEL, PD_KERNEL_MOUNT), K_EPERM);
	/* Typing into a terminal commands whoever reads it. Newer kernels ask for this capability themselves.
	 */
	if (type == PD_IOCTL_TYPES)
		return pd_result(pd_denies_number(&check, PD_CAPABILITY, K_CAP_SYS_ADMIN), K_EPERM);
	return pd_result(pd_denies_change(&check, pd_address(file->f_path.mnt), file->f_path.dentry, 0),
	                 K_EACCES);
}

SEC("lsm/file_ioctl")
int pd_file_ioctl(const __u64 *context)
{
	return pd_check_ioctl(context);
}

/* Before 6.1.76, 32-bit calls reach the hook above. */
SEC("lsm/file_ioctl_compat")
int pd_file_ioctl_compat__if_present(const __u64 *context)
{
	return pd_check_ioctl(context);
}

#endif
