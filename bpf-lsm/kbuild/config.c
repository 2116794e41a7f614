// SPDX-License-Identifier: GPL-2.0-only
/* The options without which the programs do not load or attach. */
#include <linux/bpf.h>
#include <linux/build_bug.h>
#include <linux/kconfig.h>

#define NEED(option, purpose) static_assert(IS_BUILTIN(option), "paddock needs " #option "=y for " purpose)

/* This came with the fix of Linux 6.1.54 that keeps a busy hook from letting a call through. */
static_assert(sizeof(bpf_trampoline_enter_t), "paddock needs Linux 6.1.54 or later, or that fix");

NEED(CONFIG_64BIT, "its system call numbers");
NEED(CONFIG_BPF_SYSCALL, "loading programs");
NEED(CONFIG_BPF_JIT, "attaching programs");
NEED(CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS, "attaching programs");
NEED(CONFIG_BPF_LSM, "the hooks");
NEED(CONFIG_BPF_EVENTS, "the tracing programs");
NEED(CONFIG_DEBUG_INFO_BTF, "finding hooks and fields");
NEED(CONFIG_SECURITY_PATH, "the path hooks");
NEED(CONFIG_SECURITY_NETWORK, "the socket hooks");
NEED(CONFIG_CGROUPS, "selecting workloads");
NEED(CONFIG_CGROUP_BPF, "the packet programs");
NEED(CONFIG_SOCK_CGROUP_DATA, "finding a socket's owner");

/* The programs name these subsystems' hooks, functions or fields, and those of a module are not looked up. */
NEED(CONFIG_UNIX, "struct unix_sock");
NEED(CONFIG_IPV6, "a socket's IPv6 address");
NEED(CONFIG_SYSVIPC, "struct shmid_kernel");
NEED(CONFIG_POSIX_MQUEUE, "mqueue_create_attr()");
NEED(CONFIG_KEYS, "the key hooks");
NEED(CONFIG_PERF_EVENTS, "the perf hook, and seeing when old programs may be freed");
NEED(CONFIG_PROC_FS, "struct proc_inode");
