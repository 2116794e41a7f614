/* SPDX-License-Identifier: GPL-2.0-only */
/* What one task does to another: trace, inspect, signal, reschedule. */
#ifndef PADDOCK_HOOKS_TASKS_H
#define PADDOCK_HOOKS_TASKS_H

#include "bpf-lsm/core/peers.h"
#include "bpf-lsm/core/personal.h"

/* A program that gains something is a stranger to the rest of its instance. */
PD_INLINE __u64 pd_controlled_cgroup(struct task_struct *task)
{
	return pd_may_have_gained(task) ? 0 : pd_traced_cgroup(task);
}

/* ptrace(2) and process_vm_readv(2), and the parts of /proc that show another's memory or files. */
SEC("lsm/ptrace_access_check")
int BPF_PROG(pd_ptrace_access, struct task_struct *target, unsigned int mode)
{
	struct pd_check check;

	if (!pd_check_begin(&check))
		return 0;
	check.flags = mode & K_PTRACE_MODE_NOAUDIT ? PD_CHECK_QUIET : 0;
	check.conditions = pd_personal_task(target);
	return pd_hook_result(pd_denies_peer(&check, mode & K_PTRACE_MODE_ATTACH ? PD_PTRACE : PD_INSPECT,
	                                     pd_controlled_cgroup(target)),
	                      K_EPERM);
}

/* The caller offers itself, so it is the parent's rules that count. */
SEC("lsm/ptrace_traceme")
int BPF_PROG(pd_ptrace_traceme, const struct task_struct *parent)
{
	const struct cgroup *cgroup = parent->cgroups->dfl_cgrp;
	struct pd_check check;

	if (!pd_check_begin_for(&check, pd_address(cgroup), cgroup->kn->id))
		return 0;
	check.flags = PD_CHECK_NO_TASK;
	check.conditions = pd_personal_task(pd_current());
	return pd_hook_result(pd_denies_peer(&check, PD_PTRACE, pd_controlled_cgroup(pd_trusted_current())),
	                      K_EPERM);
}

PD_INLINE int pd_check_signal(const struct task_struct *target)
{
	struct pd_check check;

	return pd_hook_result(
	        pd_check_begin(&check) && pd_denies_peer(&check, PD_SIGNAL, pd_task_cgroup(target)), K_EPERM);
}

SEC("lsm/task_kill")
int BPF_PROG(pd_task_kill, const struct task_struct *target, const void *information, int signal,
             const struct cred *sender)
{
	/* With credentials, a USB transfer has finished and the current task has nothing to do with it. */
	return pd_is_present(sender) ? 0 : pd_check_signal(target);
}

/* Changing how another task runs counts as signalling it. */
#define PD_SIGNAL_HOOK(hook) \
	SEC("lsm/" #hook) \
	int BPF_PROG(pd_##hook, const struct task_struct *target) \
	{ \
		return pd_check_signal(target); \
	}

PD_SIGNAL_HOOK(task_setnice)
PD_SIGNAL_HOOK(task_setscheduler)
PD_SIGNAL_HOOK(task_setioprio)
PD_SIGNAL_HOOK(task_setrlimit)
PD_SIGNAL_HOOK(task_movememory)
PD_SIGNAL_HOOK(task_setpgid)

#endif
