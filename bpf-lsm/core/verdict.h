/* SPDX-License-Identifier: GPL-2.0-only */
/* The one place where rules, entry passes, audit mode and the log meet. Hooks only gather facts. */
#ifndef PADDOCK_CORE_VERDICT_H
#define PADDOCK_CORE_VERDICT_H

#include "bpf-lsm/core/log.h"

/* Fills in `match` for the instance in hand. Returns false if there is nothing to weigh. */
typedef int pd_judge(struct pd_check *check);

PD_INLINE struct pd_pass *pd_valid_pass(struct task_struct *task)
{
	struct pd_pass *pass = task->bpf_storage ? bpf_task_storage_get(&passes, task, NULL, 0) : NULL;

	return pass && pass->held && pass->exec_id == task->self_exec_id ? pass : NULL;
}

/* Whether the task is a launcher that came from outside the instance, whose top cgroup has this ID. */
PD_INLINE bool pd_is_excused(const struct pd_check *check, __u64 top_id)
{
	const struct pd_pass *pass = pd_valid_pass(pd_current());
	__u64 index;

	if (!pass || check->flags & PD_CHECK_NO_TASK || (check->flags & PD_CHECK_EXEC && !pass->survives))
		return false;
	index = PD_INSTANCE_LEVEL(check->subject.instance) - 1;
	PD_OPAQUE(index);
	return index < PD_MAX_LEVELS && pass->ancestors[index] != top_id;
}

/* For a verdict that is worth more than allowing in silence. */
PD_INLINE void pd_conclude(struct pd_check *check, struct pd_verdict *verdict, bool has_task)
{
	__u64 top = pd_instance_top(&check->subject);
	struct pd_report report = {.instance = pd_cgroup_id(top), .logged = PD_LOGGED_DENIED};
	const struct pd_block *block;

	if (has_task && pd_is_excused(check, report.instance))
		return;
	block = pd_line(pd_instance_table(&check->subject), PD_LINE_BLOCK);
	if (!block || block->flags & PD_BLOCK_PROBE) {
		check->denied = true;
		return;
	}
	report.boundary = block->id;
	if (verdict->allowed) {
		report.logged = PD_LOGGED_AUDITED;
		verdict->reason = PD_BY_RULE;
		verdict->origin = verdict->audit_origin;
	} else if (block->flags & PD_BLOCK_AUDIT_MODE && verdict->reason != PD_BY_TOO_MANY_BOUNDARIES) {
		/* One of the boundaries that did not fit may be enforcing. */
		report.logged = PD_LOGGED_WOULD_DENY;
	} else {
		check->denied = true;
	}
	PD_FORGET(verdict);
	PD_FORGET(&report);
	pd_log(check, verdict, block, top, &report);
}

PD_INLINE int pd_decide(struct pd_check *check, bool has_task)
{
	struct pd_verdict verdict;

	if (!check)
		return 0;
	if (check->count > PD_MAX_STACKED)
		pd_match_fail(check, PD_BY_TOO_MANY_BOUNDARIES);
	verdict = pd_evaluate_match(pd_instance_table(&check->subject), &check->match, check->verb,
	                            check->right);
	PD_FORGET(&verdict);
	if (!verdict.allowed || verdict.audit_origin)
		pd_conclude(check, &verdict, has_task);
	return 0;
}

PD_FUNCTION int pd_settle(struct pd_check *check)
{
	return pd_decide(check, true);
}

/* For packet programs, which have no task to ask about. */
PD_FUNCTION int pd_settle_packet(struct pd_check *check)
{
	return pd_decide(check, false);
}

/* Asks every instance, since each logs for itself. Returns whether anything asked so far was denied. */
PD_INLINE bool pd_ask_each(struct pd_check *check, pd_judge *judge, pd_judge *settle)
{
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED && pd_turn_to(check, position); position++)
		if (judge(check))
			settle(check);
	return check->denied;
}

PD_INLINE bool pd_denies(struct pd_check *check, pd_judge *judge)
{
	return pd_ask_each(check, judge, pd_settle);
}

/* A hook's result. The verifier must see that it is a constant. */
PD_INLINE int pd_result(bool denied, int error)
{
	if (!denied)
		return 0;
	barrier();
	return -error;
}

#endif
