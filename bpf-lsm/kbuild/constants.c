// SPDX-License-Identifier: GPL-2.0-only
/* Compares bpf-lsm/base/constants.h with the kernel's own definitions. */
#include <linux/btrfs.h>
#include <linux/cgroup.h>
#include <linux/fs.h>
#include <linux/fscrypt.h>
#include <linux/fsverity.h>
#include <linux/fuse.h>
#include <linux/magic.h>
#include <linux/mman.h>
#include <linux/mount.h>
#include <linux/ptrace.h>
#include <linux/security.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include <asm/ioctls.h>
#include <asm/unistd.h>

#ifdef CONFIG_ARM64
/* Linux 6.11 brought this header. */
#include <asm/unistd_compat_32.h>
#define COMPAT_NUMBER(name) __NR_compat32_##name
#else
#include <asm/unistd_32_ia32.h>
#define COMPAT_NUMBER(name) __NR_ia32_##name
#endif

#include "bpf-lsm/base/constants.h"

#define SAME(ours, theirs, name) \
	static_assert((u64)(ours) == (u64)(theirs), name " differs from bpf-lsm/base/constants.h");
#define CHECK_CONSTANT(name, value) SAME(K_##name, name, #name)
#define CHECK_CALL(name, number, compat_number) \
	SAME(K_NR_##name, __NR_##name, "system call " #name) \
	SAME(K_NR32_##name, COMPAT_NUMBER(name), "32-bit system call " #name)

PD_KERNEL_CONSTANTS(CHECK_CONSTANT)
PD_SYSTEM_CALLS(CHECK_CALL)

/* The programs look for this bit in a file's flags. */
SAME(K_FMODE_EXEC, __FMODE_EXEC, "__FMODE_EXEC")
SAME(K_NR_kexec_file_load, __NR_kexec_file_load, "system call kexec_file_load")
#ifdef __NR_open_tree_attr
SAME(K_NR_open_tree_attr, __NR_open_tree_attr, "system call open_tree_attr")
#endif
#ifdef __NR_listxattrat
SAME(K_NR_listxattrat, __NR_listxattrat, "system call listxattrat")
#endif
#ifdef FUSE_DEV_IOC_BACKING_OPEN
SAME(K_FUSE_DEV_IOC_BACKING_OPEN, FUSE_DEV_IOC_BACKING_OPEN, "FUSE_DEV_IOC_BACKING_OPEN")
#endif
