/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one place where rules, entry passes, audit mode and the log meet. Every check but a fast path ends
 * here: for each instance, a matcher finds the rules for the object, they are evaluated, and the verdict is
 * enforced.
 */
#ifndef PADDOCK_CORE_VERDICT_H
#define PADDOCK_CORE_VERDICT_H

#include "bpf-lsm/core/log.h"
#include "bpf-lsm/core/passes.h"
#include "bpf-lsm/core/programs.h"

/* Fills in `match` for the instance in hand. Returns false if there is nothing to evaluate. */
typedef int pd_matcher(struct pd_check *check);

/* For a verdict that denies, or that an audit rule wants logged. */
PD_INLINE void pd_enforce(struct pd_check *check, struct pd_verdict *verdict, bool has_task)
{
	const struct pd_block *block;

	if (has_task && pd_is_excused(check, pd_cgroup_id(pd_instance_top(&check->subject))) &&
	    !pd_block_has(check, PD_BLOCK_NO_PASSES))
		return;
	block = pd_own_line(pd_instance_table(&check->subject), PD_LINE_BLOCK);
	if (!block || block->flags & PD_BLOCK_PROBE) {
		check->flags |= PD_CHECK_DENIED;
		return;
	}
	verdict->quiet = check->flags & PD_CHECK_QUIET || (verdict->quiet && !verdict->allowed);
	if (verdict->allowed) {
		verdict->logged = PD_LOGGED_AUDITED;
		verdict->reason = PD_BY_RULE;
		verdict->origin = verdict->audit_origin;
	} else if (block->flags & PD_BLOCK_AUDIT_MODE && verdict->reason != PD_BY_TOO_MANY_BOUNDARIES) {
		/* With too many, one of the boundaries that did not fit may be enforcing. */
		verdict->logged = PD_LOGGED_WOULD_DENY;
	} else {
		verdict->logged = PD_LOGGED_DENIED;
		check->flags |= PD_CHECK_DENIED;
	}
	/* So that the verifier follows the rest once, and not once for each kind of verdict. */
	PD_FORGET(verdict);
	pd_log(check, verdict);
}

PD_INLINE int pd_evaluate_and_enforce(struct pd_check *check, bool has_task)
{
	struct pd_domain domain = {0};
	struct pd_verdict verdict;

	if (!check)
		return 0;
	if (has_task)
		pd_find_domain(check, &domain);
	PD_SAVE_STACK();
	if (check->count > PD_MAX_STACKED)
		pd_match_fail(check, PD_BY_TOO_MANY_BOUNDARIES);
	verdict = pd_evaluate_match(pd_instance_table(&check->subject), &check->match, check->verb,
	                            check->right, domain);
	PD_FORGET(&verdict);
	/* One test, so that the verifier follows the rest once. */
	if (pd_unknown(!verdict.allowed | verdict.audit_origin))
		pd_enforce(check, &verdict, has_task);
	return 0;
}

PD_FUNCTION int pd_enforce_for_task(struct pd_check *check)
{
	return pd_evaluate_and_enforce(check, true);
}

/* A packet program has no task to ask about, and may not call the helpers that would. */
PD_FUNCTION int pd_enforce_for_packet(struct pd_check *check)
{
	return pd_evaluate_and_enforce(check, false);
}

/* Asks every instance, since each logs for itself. Returns whether this check has denied anything so far. */
PD_INLINE bool pd_denies(struct pd_check *check, pd_matcher *matcher)
{
	pd_for_each_instance(check, position)
		if (matcher(check))
			pd_enforce_for_task(check);
	return pd_is_denied(check);
}

PD_INLINE bool pd_denies_packet(struct pd_check *check, pd_matcher *matcher)
{
	pd_for_each_instance(check, position)
		if (matcher(check))
			pd_enforce_for_packet(check);
	return pd_is_denied(check);
}

/* What a hook returns. */
PD_INLINE int pd_hook_result(bool denied, int error)
{
	return pd_either(denied, -error, 0);
}

#endif
