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

/* Whether the task is a launcher that came from outside this instance, to set it up. */
PD_FUNCTION int pd_is_excused(const struct pd_check *check)
{
	const struct pd_pass *pass = pd_valid_pass(pd_current());
	__u64 index;

	if (!check || !pass || check->flags & PD_CHECK_NO_TASK ||
	    (check->flags & PD_CHECK_EXEC && !pass->survives))
		return false;
	index = PD_INSTANCE_LEVEL(check->subject.instance) - 1;
	PD_OPAQUE(index);
	return index < PD_MAX_LEVELS &&
	       pass->ancestors[index] != pd_cgroup_id(pd_instance_top(&check->subject));
}

/* Returns whether the verdict is worth more than allowing in silence. */
PD_INLINE bool pd_decide(struct pd_check *check, struct pd_verdict *verdict)
{
	if (check->count > PD_MAX_STACKED)
		pd_match_fail(check, PD_BY_TOO_MANY_BOUNDARIES);
	pd_weigh(pd_instance_table(&check->subject), &check->match, check->verb, check->right, verdict);
	return !verdict->allowed || verdict->audit_origin;
}

PD_FUNCTION int pd_conclude(struct pd_check *check, struct pd_verdict *verdict)
{
	const struct pd_block *block;
	__u32 logged = PD_LOGGED_DENIED;

	if (!check || !verdict)
		return 0;
	block = pd_line(pd_instance_table(&check->subject), PD_LINE_BLOCK);
	if (!block || block->flags & PD_BLOCK_PROBE) {
		check->denied = true;
		return 0;
	}
	if (verdict->allowed) {
		logged = PD_LOGGED_AUDITED;
		verdict->reason = PD_BY_RULE;
		verdict->origin = verdict->audit_origin;
	} else if (block->flags & PD_BLOCK_AUDIT_MODE && verdict->reason != PD_BY_TOO_MANY_BOUNDARIES) {
		/* One of the boundaries that did not fit may be enforcing. */
		logged = PD_LOGGED_WOULD_DENY;
	} else {
		check->denied = true;
	}
	pd_log(check, verdict, logged, block->id);
	return 0;
}

PD_FUNCTION int pd_settle(struct pd_check *check)
{
	struct pd_verdict verdict = {0};

	if (check && pd_decide(check, &verdict) && !pd_is_excused(check))
		pd_conclude(check, &verdict);
	return 0;
}

/* For packet programs, which have no task to ask about. */
PD_FUNCTION int pd_settle_packet(struct pd_check *check)
{
	struct pd_verdict verdict = {0};

	if (check && pd_decide(check, &verdict))
		pd_conclude(check, &verdict);
	return 0;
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
