/* SPDX-License-Identifier: GPL-2.0-only */
/* Run once by the loader, before anything is attached. */
#ifndef PADDOCK_HOOKS_PREPARE_H
#define PADDOCK_HOOKS_PREPARE_H

#include "bpf-lsm/core/tenants.h"

#define PD_MAX_GENERATIONS 4096

PD_LOOP_BODY(pd_climb_to_init, __u64, task)
{
	if (PEEK(task_struct, *task, tgid) == 1)
		return true;
	*task = PEEK(task_struct, *task, real_parent);
	return false;
}

/* Leaves 0 where the kernel hides its addresses. */
#define PD_FIND_SYMBOL(symbol) \
	do { \
		char name[] = #symbol; \
		__u64 address = 0; \
\
		if (!bpf_kallsyms_lookup_name(name, sizeof(name), 0, &address)) \
			live.symbol = address; \
	} while (0)

/* Finds what the other programs cannot: PID 1, whose root is the host's, and two of the kernel's locks. */
SEC("syscall")
int pd_prepare(void *context)
{
	__u64 task = bpf_get_current_task();

	PD_LOOP(PD_MAX_GENERATIONS, pd_climb_to_init, &task);
	if (!pd_open_entry(&shares, &(__u64){PD_ALL_TENANTS}))
		return 2;
	if (PEEK(task_struct, task, tgid) != 1)
		return 1;
	live.init_task = PEEK(task_struct, task, group_leader);
	if (!live.secret)
		live.secret = (__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();
	PD_FIND_SYMBOL(rename_lock);
	PD_FIND_SYMBOL(mount_lock);
	return 0;
}

#endif
