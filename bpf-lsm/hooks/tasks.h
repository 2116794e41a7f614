/* SPDX-License-Identifier: GPL-2.0-only */
/* What one task does to another: trace, inspect, signal, reschedule. */
#ifndef PADDOCK_HOOKS_TASKS_H
#define PADDOCK_HOOKS_TASKS_H

#include "bpf-lsm/core/peers.h"

/* On 6.1 a look-up finds nothing while the storage is busy. Asking to create tells that from "no pass". */
PD_INLINE bool pd_may_hold_pass(struct task_struct *task)
{
	const struct pd_pass *pass;

	if (!task->bpf_storage)
		return false;
	pass = bpf_task_storage_get(&passes, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	return !pass || (pass->held && pass->exec_id == task->self_exec_id);
}

/* Whoever controlled a holder would have its pass. */
PD_INLINE __u64 pd_traced_cgroup(struct task_struct *task)
{
	return pd_may_hold_pass(task) ? 0 : pd_task_cgroup(task);
}

SEC("lsm/ptrace_access_check")
int pd_ptrace_access(const __u64 *context)
{
	__u32 mode = context[1];
	struct pd_check check;

	if (!pd_begin(&check))
		return 0;
	check.flags = mode & K_PTRACE_MODE_NOAUDIT ? PD_CHECK_QUIET : 0;
	return pd_result(pd_denies_peer(&check, mode & K_PTRACE_MODE_ATTACH ? PD_PTRACE : PD_INSPECT,
	                                pd_traced_cgroup(ARGUMENT(struct task_struct *, 0))),
	                 K_EPERM);
}

/* The caller offers itself, so it is the parent's rules that count. */
SEC("lsm/ptrace_traceme")
int pd_ptrace_traceme(const __u64 *context)
{
	const struct cgroup *cgroup = ARGUMENT(const struct task_struct *, 0)->cgroups->dfl_cgrp;
	struct pd_check check;

	if (!pd_begin_for(&check, pd_address(cgroup), cgroup->kn->id))
		return 0;
	check.flags = PD_CHECK_NO_TASK;
	return pd_result(pd_denies_peer(&check, PD_PTRACE, pd_traced_cgroup(pd_current())), K_EPERM);
}

PD_INLINE int pd_check_signal(const __u64 *context)
{
	struct pd_check check;

	if (!pd_begin(&check))
		return 0;
	return pd_result(
	        pd_denies_peer(&check, PD_SIGNAL, pd_task_cgroup(ARGUMENT(const struct task_struct *, 0))),
	        K_EPERM);
}

SEC("lsm/task_kill")
int pd_task_kill(const __u64 *context)
{
	/* With credentials, a USB transfer has finished and the current task has nothing to do with it. */
	return pd_is_present(ARGUMENT(const void *, 3)) ? 0 : pd_check_signal(context);
}

#define PD_SIGNAL_HOOK(hook) \
	SEC("lsm/" #hook) \
	int pd_##hook(const __u64 *context) \
	{ \
		return pd_check_signal(context); \
	}

PD_SIGNAL_HOOK(task_setnice)
PD_SIGNAL_HOOK(task_setscheduler)
PD_SIGNAL_HOOK(task_setioprio)
PD_SIGNAL_HOOK(task_setrlimit)
PD_SIGNAL_HOOK(task_movememory)
PD_SIGNAL_HOOK(task_setpgid)

#endif
