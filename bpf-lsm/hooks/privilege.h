/* SPDX-License-Identifier: GPL-2.0-only */
/* Capabilities, and the kernel interfaces that reach past the other rules. */
#ifndef PADDOCK_HOOKS_PRIVILEGE_H
#define PADDOCK_HOOKS_PRIVILEGE_H

#include "bpf-lsm/hooks/opens.h"

#define PD_COMPAT_CALL 0x10000

/* The system call under way, with PD_COMPAT_CALL if it has a 32-bit number. */
PD_INLINE __u32 pd_system_call(void)
{
	struct task_struct *task = pd_current();
	__u32 number = ((const struct pt_regs *)bpf_task_pt_regs(task))->orig_ax & ~(__u64)K_X32_SYSCALL_BIT;

	/* A worker's registers are a copy of its maker's. */
	if (task->flags & K_PF_IO_WORKER)
		return -1;
	return task->thread_info.status & K_TS_COMPAT ? number | PD_COMPAT_CALL : number;
}

#define PD_IS_CALL(call, name) ((call) == K_NR_##name || (call) == (K_NR32_##name | PD_COMPAT_CALL))

/* The interface that a capability test stands for, where that has no hook or comes to it later. Else -1. */
PD_FUNCTION int pd_interface_behind(__u32 capability)
{
	__u32 call = pd_system_call(), shared = call & ~PD_COMPAT_CALL;

	if (capability == K_CAP_SYS_MODULE)
		return PD_KERNEL_MODULE;
	if (capability == K_CAP_SYS_BOOT && (PD_IS_CALL(call, kexec_load) || call == K_NR_kexec_file_load))
		return PD_KERNEL_KEXEC;
	/* Of the namespaces, only a mount namespace asks for this to be entered. */
	if (capability == K_CAP_SYS_CHROOT && PD_IS_CALL(call, setns))
		return PD_KERNEL_MOUNT;
	if (capability == K_CAP_SYS_ADMIN &&
	    ((shared >= K_NR_open_tree && shared <= K_NR_fspick) || shared == K_NR_mount_setattr ||
	     shared == K_NR_open_tree_attr || PD_IS_CALL(call, umount2) || PD_IS_CALL(call, pivot_root)))
		return PD_KERNEL_MOUNT;
	return -1;
}

#define PD_OVERLAY_CAPABILITIES \
	(1ULL << K_CAP_CHOWN | 1ULL << K_CAP_DAC_OVERRIDE | 1ULL << K_CAP_DAC_READ_SEARCH | \
	 1ULL << K_CAP_FOWNER | 1ULL << K_CAP_FSETID | 1ULL << K_CAP_LINUX_IMMUTABLE | \
	 1ULL << K_CAP_SYS_RESOURCE | 1ULL << K_CAP_MKNOD | 1ULL << K_CAP_SETFCAP | 1ULL << K_CAP_SYS_ADMIN)

/* Well inside struct ovl_fs, and past the field that is looked for. */
#define PD_OVERLAY_WORDS 20

/*
 * Whether the task has borrowed the credentials of whoever mounted its root, an overlay. That is a module,
 * whose types may be missing at load time, so they are looked for among its first words.
 */
PD_FUNCTION int pd_acts_for_root_overlay(void)
{
	const struct task_struct *task = pd_current();
	const struct super_block *file_system = task->fs->root.mnt->mnt_sb;
	__u64 words[PD_OVERLAY_WORDS], borrowed = pd_address(task->cred);

	if (file_system->s_magic != K_OVERLAYFS_SUPER_MAGIC ||
	    pd_copy(words, sizeof(words), PEEK(super_block, pd_address(file_system), s_fs_info)))
		return false;
	PD_ROLLED
	for (int i = 0; i < PD_OVERLAY_WORDS; i++)
		if (words[i] == borrowed)
			return true;
	return false;
}

/* An overlay works on its layers with its mounter's capabilities. io_uring can borrow credentials too. */
PD_INLINE bool pd_is_overlay_at_work(__u32 capability)
{
	const struct task_struct *task = pd_current();

	if (!pd_acts_for_another() || !(PD_OVERLAY_CAPABILITIES >> (capability % 64) & 1))
		return false;
	return (!task->io_uring && !(task->flags & K_PF_IO_WORKER)) || pd_acts_for_root_overlay();
}

/* A file system asks for sys_admin only to leave `trusted.` names out of the list; XFS keeps ACLs there. */
PD_FUNCTION int pd_is_listing_xattrs(void)
{
	__u32 call = pd_system_call();

	return PD_IS_CALL(call, listxattr) || PD_IS_CALL(call, llistxattr) || PD_IS_CALL(call, flistxattr);
}

/* An overlay creates files with a copy of its credentials, and then looks for an xattr that it can do
 * without. */
PD_FUNCTION int pd_may_be_overlay_creating(void)
{
	return pd_acts_for_another() &&
	       pd_current()->fs->root.mnt->mnt_sb->s_magic == K_OVERLAYFS_SUPER_MAGIC;
}

SEC("lsm/capable")
int pd_capable(const __u64 *context)
{
	__u32 capability = context[2];
	struct pd_check check;
	int interface;

	if (!pd_begin(&check) || pd_is_overlay_at_work(capability))
		return 0;
	if (context[3] & K_CAP_OPT_NOAUDIT ||
	    (capability == K_CAP_SYS_ADMIN && (pd_is_listing_xattrs() || pd_may_be_overlay_creating())))
		check.flags = PD_CHECK_QUIET;
	interface = pd_interface_behind(capability);
	if (interface >= 0 && pd_denies_number(&check, PD_KERNEL, interface))
		return pd_result(true, K_EPERM);
	pd_ask_number(&check, PD_CAPABILITY, capability);
	return pd_result(pd_denies_key(&check, true), K_EPERM);
}

#define PD_INTERFACE_HOOK(hook, interface) \
	SEC("lsm/" #hook) \
	int pd_##hook(const __u64 *context) \
	{ \
		return pd_check_interface(interface); \
	}

PD_INTERFACE_HOOK(sb_mount, PD_KERNEL_MOUNT)
PD_INTERFACE_HOOK(sb_umount, PD_KERNEL_MOUNT)
PD_INTERFACE_HOOK(path_chroot, PD_KERNEL_CHROOT)
PD_INTERFACE_HOOK(userns_create, PD_KERNEL_USERNS)
PD_INTERFACE_HOOK(bpf, PD_KERNEL_BPF)
PD_INTERFACE_HOOK(perf_event_open, PD_KERNEL_PERF)

/* The kernel uses keys itself, for encrypted and network file systems. */
PD_INLINE int pd_check_keyring(void)
{
	__u32 call = pd_system_call();

	if (!PD_IS_CALL(call, add_key) && !PD_IS_CALL(call, request_key) && !PD_IS_CALL(call, keyctl))
		return 0;
	return pd_check_interface(PD_KERNEL_KEYRING);
}

SEC("lsm/key_alloc")
int pd_key_alloc(const __u64 *context)
{
	return pd_check_keyring();
}

SEC("lsm/key_permission")
int pd_key_permission(const __u64 *context)
{
	return pd_check_keyring();
}

PD_FUNCTION int pd_is_ring(__u64 address)
{
	char name[16] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)address);
	return PD_IS_TEXT(name, "[io_uring]");
}

SEC("lsm/inode_init_security_anon")
int pd_anonymous_inode(const __u64 *context)
{
	if (!pd_is_ring(PEEK(qstr, pd_address(ARGUMENT(const void *, 1)), name)))
		return 0;
	return pd_check_interface(PD_KERNEL_IO_URING);
}

#endif
