/* SPDX-License-Identifier: GPL-2.0-only */
/* Capabilities, and the kernel interfaces that reach past the other rules. */
#ifndef PADDOCK_HOOKS_PRIVILEGE_H
#define PADDOCK_HOOKS_PRIVILEGE_H

#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/overlay.h"
#include "bpf-lsm/core/peers.h"
#include "bpf-lsm/core/system_calls.h"
#include "bpf-lsm/core/user_namespaces.h"

/* The interface that a capability test stands for, where that has no hook or comes to it later. Else -1. */
PD_FUNCTION int pd_interface_behind(__u32 capability)
{
	__u32 call = pd_system_call(), shared = call & ~PD_COMPAT_CALL;

	if (capability == K_CAP_SYS_MODULE)
		return PD_KERNEL_MODULE;
	if (capability == K_CAP_SYS_BOOT &&
	    /* NOLINTNEXTLINE(misc-redundant-expression): on 32-bit x86, both names stand for one call. */
	    (PD_IS_CALL(call, kexec_load) || PD_IS_CALL(call, kexec_file_load)))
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

/* A file system asks for sys_admin only to leave `trusted.` names out of the list; XFS keeps ACLs there. */
PD_FUNCTION int pd_is_listing_xattrs(void)
{
	__u32 call = pd_system_call();

	return PD_IS_CALL(call, listxattr) || PD_IS_CALL(call, llistxattr) || PD_IS_CALL(call, flistxattr) ||
	       (call & ~PD_COMPAT_CALL) == K_NR_listxattrat;
}

/*
 * The level of the user namespace to which the use of a capability is confined. Root outside has every
 * capability over everybody's namespaces, and levels do not tell whose one is. So from outside it counts as
 * confined only where a verb judges the peer, and in the calls that make a namespace, or need a descriptor or
 * a process's entry for it.
 */
PD_INLINE __u32 pd_capability_level(const struct cred *credentials, const struct user_namespace *namespace,
                                    int capability)
{
	__u32 call;

	if (!namespace->level || capability == K_CAP_KILL || capability == K_CAP_SYS_PTRACE)
		return namespace->level;
	call = pd_system_call();
	if (PD_IS_CALL(call, unshare) || PD_IS_CALL(call, clone) || (call & ~PD_COMPAT_CALL) == K_NR_clone3 ||
	    PD_IS_CALL(call, setns) ||
	    (capability == K_CAP_SYS_ADMIN &&
	     (PD_IS_CALL(call, openat) || call == K_NR_open || PD_IS_CALL(call, write))))
		return namespace->level;
	return pd_credentials_level(pd_address(credentials));
}

/* Reached only if the task has the capability, in whichever user namespace. */
SEC("lsm/capable")
int BPF_PROG(pd_capable, const struct cred *credentials, const struct user_namespace *namespace,
             int capability, unsigned int options)
{
	struct pd_check check;
	int interface;
	__u32 level;

	if (!pd_check_begin_fast(&check) || pd_is_overlay_at_work(capability))
		return 0;
	if (options & K_CAP_OPT_NOAUDIT ||
	    (capability == K_CAP_SYS_ADMIN && (pd_is_listing_xattrs() || pd_may_be_overlay_creating())))
		check.flags = PD_CHECK_QUIET;
	/* The target is unknown here, and the caller gets this far only if it may not inspect that one. */
	if (pd_overrides_inspect(capability) && PD_IS_CALL(pd_system_call(), process_madvise) &&
	    pd_denies_peer(&check, PD_INSPECT, 0))
		return pd_hook_result(true, K_EPERM);
	/* Another instance may have made it, or this one before its boundary came. */
	if (namespace->level && PD_IS_CALL(pd_system_call(), setns) &&
	    pd_denies_joining(&check, namespace->level))
		return pd_hook_result(true, K_EPERM);
	interface = pd_interface_behind(capability);
	level = pd_unknown(pd_capability_level(credentials, namespace, capability));
	if (interface >= 0 && pd_denies_privilege(&check, PD_KERNEL, interface, level, PD_FULL_PATH))
		return pd_hook_result(true, K_EPERM);
	return pd_hook_result(pd_denies_privilege(&check, PD_CAPABILITY, capability, level, PD_TRY_FAST_PATH),
	                      K_EPERM);
}

PD_INLINE int pd_check_interface(enum pd_interface interface)
{
	struct pd_check check;

	return pd_hook_result(pd_check_begin(&check) && pd_denies_number(&check, PD_KERNEL, interface),
	                      K_EPERM);
}

/* A hook that stands for one interface, whatever its arguments. */
#define PD_INTERFACE_HOOK(hook, interface) \
	SEC("lsm/" #hook) \
	int BPF_PROG(pd_##hook) \
	{ \
		return pd_check_interface(interface); \
	}

PD_INTERFACE_HOOK(bpf, PD_KERNEL_BPF)
PD_INTERFACE_HOOK(perf_event_open, PD_KERNEL_PERF)

SEC("lsm/path_chroot")
int BPF_PROG(pd_path_chroot)
{
	struct pd_check check;

	return pd_hook_result(pd_check_begin(&check) &&
	                              pd_denies_privilege(&check, PD_KERNEL, PD_KERNEL_CHROOT,
	                                                  pd_credentials_level(pd_current_credentials()),
	                                                  PD_FULL_PATH),
	                      K_EPERM);
}

SEC("lsm/userns_create")
int BPF_PROG(pd_userns_create)
{
	struct pd_check check;

	return pd_hook_result(pd_check_begin(&check) && pd_denies_user_namespace(&check), K_EPERM);
}

/* The kernel uses keys itself, for encrypted and network file systems. */
PD_INLINE int pd_check_keyring(void)
{
	__u32 call = pd_system_call();

	if (!PD_IS_CALL(call, add_key) && !PD_IS_CALL(call, request_key) && !PD_IS_CALL(call, keyctl))
		return 0;
	return pd_check_interface(PD_KERNEL_KEYRING);
}

SEC("lsm/key_alloc")
int BPF_PROG(pd_key_alloc)
{
	return pd_check_keyring();
}

SEC("lsm/key_permission")
int BPF_PROG(pd_key_permission)
{
	return pd_check_keyring();
}

PD_FUNCTION int pd_is_ring(__u64 address)
{
	char name[16] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)address);
	return PD_IS_TEXT(name, "[io_uring]");
}

/* Setting up a ring has no hook of its own, but makes an anonymous inode with a fixed name. */
SEC("lsm/inode_init_security_anon")
int BPF_PROG(pd_anonymous_inode, const struct inode *inode, const struct qstr *name)
{
	if (!pd_is_ring(PEEK(qstr, pd_address(name), name)))
		return 0;
	return pd_check_interface(PD_KERNEL_IO_URING);
}

#endif
