/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Entry passes, the one exemption from a boundary. A launcher must set a workload up from inside its cgroup,
 * so a task that came from outside is excused there until it executes the workload. A pass
 *
 *   is given      to each child of PID 1, to a task that executes a container runtime, and to root
 *                 when it executes a supervisor
 *   is inherited  by forks and threads
 *   lapses        at the next exec, unless the launcher only executes itself again, or a createContainer hook
 *   excuses       only in instances that the task was not in when the pass was given, and a
 *                 supervisor only while it acts as root
 *
 * This file says what a pass is worth, and pass_changes.h when one begins and ends.
 */
#ifndef PADDOCK_CORE_PASSES_H
#define PADDOCK_CORE_PASSES_H

#include "bpf-lsm/abi/launchers.h"
#include "bpf-lsm/core/check.h"

PD_INLINE __u32 *pd_hook_taints(void)
{
	return pd_element(&hook_taints, pd_current()->cgroups->dfl_cgrp->kn->id % PD_TAINT_SLOTS);
}

/* Whether or not it still counts. */
PD_INLINE struct pd_pass *pd_stored_pass(struct task_struct *task)
{
	return pd_has_storage(task) ? bpf_task_storage_get(&passes, task, NULL, 0) : NULL;
}

PD_INLINE bool pd_pass_counts(const struct pd_pass *pass, const struct task_struct *task)
{
	return pass->held && pass->exec_id == task->self_exec_id;
}

PD_INLINE struct pd_pass *pd_valid_pass(struct task_struct *task)
{
	struct pd_pass *pass = pd_stored_pass(task);

	return pass && pd_pass_counts(pass, task) ? pass : NULL;
}

/* A hook's threads run the same code, so each one's pass ends with the first thread's. */
PD_INLINE struct pd_pass *pd_own_pass(void)
{
	struct pd_pass *pass = pd_valid_pass(pd_trusted_current());
	const __u32 *taints;

	if (!pass || pass->launcher != PD_LAUNCHER_HOOK)
		return pass;
	if (!pd_valid_pass(pd_trusted_current()->group_leader))
		return NULL;
	if (pd_has_bpf_of_6_2())
		return pass;
	taints = pd_hook_taints();
	return taints && READ_ONCE(*taints) == pass->taints ? pass : NULL;
}

/* The host's root, and not that of a user namespace. */
PD_INLINE bool pd_acts_as_root(void)
{
	return !pd_current()->cred->fsuid.val;
}

/* Whether the current task's pass excuses it in the instance, whose top cgroup has this ID. */
PD_INLINE bool pd_is_excused(const struct pd_check *check, __u64 top_id)
{
	const struct pd_pass *pass = pd_own_pass();
	__u64 index;

	if (!pass || check->flags & PD_CHECK_NO_TASK || (check->flags & PD_CHECK_EXEC && !pass->survives))
		return false;
	/* It takes on a user's ID to open what that user chose, such as a job's input and output. */
	if (pass->launcher == PD_LAUNCHER_SUPERVISOR && !pd_acts_as_root())
		return false;
	index = PD_INSTANCE_LEVEL(check->subject.instance) - 1;
	PD_CHECKED_HERE(index);
	return index < PD_MAX_LEVELS && pass->ancestors[index] != top_id;
}

/*
 * On 6.1 a look-up finds nothing while the storage is busy, and asking to create tells that from "no pass".
 * Later kernels always look. There the request could only do harm, since its allocation may fail.
 */
PD_INLINE struct pd_pass *pd_look_up_pass(struct task_struct *task)
{
	return bpf_task_storage_get(&passes, task, NULL,
	                            pd_has_bpf_of_6_2() ? 0 : BPF_LOCAL_STORAGE_GET_F_CREATE);
}

PD_INLINE bool pd_may_hold_pass(struct task_struct *task)
{
	const struct pd_pass *pass;

	if (!pd_has_storage(task))
		return false;
	pass = pd_look_up_pass(task);
	return pass ? pd_pass_counts(pass, task) : !pd_has_bpf_of_6_2();
}

/* The peer that a traced task counts as. Whoever controlled a holder would have its pass, so that is unknown.
 */
PD_INLINE __u64 pd_traced_cgroup(struct task_struct *task)
{
	return pd_may_hold_pass(task) ? 0 : pd_task_cgroup(task);
}

#endif
