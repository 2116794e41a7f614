/* SPDX-License-Identifier: GPL-2.0-only */
/* The system call under way, for hooks that several calls share. */
#ifndef PADDOCK_CORE_SYSTEM_CALLS_H
#define PADDOCK_CORE_SYSTEM_CALLS_H

#include "bpf-lsm/base/kernel.h"

#define PD_COMPAT_CALL 0x10000

#ifdef __TARGET_ARCH_arm64

PD_INLINE __u32 pd_call_number(const struct pt_regs *registers)
{
	return registers->syscallno;
}

PD_INLINE bool pd_is_compat_call(const struct task_struct *task)
{
	return task->thread_info.flags >> K_TIF_32BIT & 1;
}

#else

PD_INLINE __u32 pd_call_number(const struct pt_regs *registers)
{
	return registers->orig_ax & ~(__u64)K___X32_SYSCALL_BIT;
}

/* Here even a 64-bit task can make one. */
PD_INLINE bool pd_is_compat_call(const struct task_struct *task)
{
	return task->thread_info.status & K_TS_COMPAT;
}

#endif

/* The system call under way, with PD_COMPAT_CALL if it has a 32-bit number. */
PD_INLINE __u32 pd_system_call(void)
{
	struct task_struct *task = pd_trusted_current();
	__u32 number = pd_call_number((const struct pt_regs *)bpf_task_pt_regs(task));

	/* A worker's registers are a copy of its maker's. */
	if (task->flags & K_PF_IO_WORKER)
		return -1;
	return pd_is_compat_call(task) ? number | PD_COMPAT_CALL : number;
}

#define PD_IS_CALL(call, name) ((call) == K_NR_##name || (call) == (K_NR32_##name | PD_COMPAT_CALL))

#endif
