/* SPDX-License-Identifier: GPL-2.0-only */
/* What the forms of `apply` share: the request, and the change that it comes to. */
#ifndef PADDOCK_APPLY_PLAN_H
#define PADDOCK_APPLY_PLAN_H

#include "userspace/recovery/quarantine.h"

struct pd_apply_request {
	bool prune, dry_run, confine_self, boot, with_defaults, refresh, json;
};

/* One boundary's part in the change. Either block may be NULL. */
struct pd_plan_step {
	const struct pd_block *before, *after;
};

/* All zeroes but `request` is empty. */
struct pd_plan {
	const struct pd_apply_request *request;
	struct pd_change change;
	struct pd_quarantines quarantines;
	VEC(struct pd_plan_step) steps;
};

/* Begins the change, with the stored quarantines. `empty` says that no boundary will be put. */
int pd_plan_begin(struct pd_plan *plan, bool empty);
/* The block is borrowed until the plan is freed. */
void pd_plan_put(struct pd_plan *plan, const struct pd_block *block);
/* Puts them all, unless the change would then be refused. Explains a refusal, which leaves the plan as it
 * was. */
int pd_plan_try(struct pd_plan *plan, struct pd_block *const *blocks, size_t count);
/* Prunes if asked to, and commits; or only checks, for a dry run. The lock is still held afterwards. */
int pd_plan_carry_out(struct pd_plan *plan);
/* Drops the lock, and tells what was done. */
void pd_plan_report(struct pd_plan *plan);
void pd_plan_free(struct pd_plan *plan);

#define AUTO_PLAN CLEANUP(pd_plan_free)

#endif
