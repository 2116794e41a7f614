/* SPDX-License-Identifier: GPL-2.0-only */
/* Which instances a cgroup is in, worked out one level of its path at a time. */
#ifndef PADDOCK_MATCH_SELECT_H
#define PADDOCK_MATCH_SELECT_H

#include "bpf-lsm/match/weigh.h"

/* An instance in one word: its block's first line, the level of its top cgroup, and whether it is named. */
#define PD_INSTANCE(block, level, named) ((__u32)(block) | (__u32)(level) << 24 | (__u32)(named) << 29)
#define PD_INSTANCE_BLOCK(instance) ((instance) & (PD_MAX_IMAGE_LINES - 1))
#define PD_INSTANCE_LEVEL(instance) ((instance) >> 24 & 0x1f)
#define PD_INSTANCE_NAMED(instance) ((instance) >> 29 & 1)
/* Beside "named": it was bound, so no exception takes any of it out again. */
#define PD_BOUND 2
#define PD_INSTANCE_BOUND(instance) ((instance) >> 29 & PD_BOUND)

struct pd_stack {
	pd_table index;
	struct pd_cursor cursor;
	__u32 instance[PD_MAX_STACKED];
	__u8 count;
	__u8 overflow;
	__u8 level;
	__u8 made_inside; /* a confined task made this level, or one above */
	__u32 named;      /* what the entries under the cursor select */
};

PD_LOOP_BODY_OVER(pd_select_entry, struct pd_stack, stack)
{
	__u64 count = stack->count;
	struct pd_entry entry;

	if (pd_next_entry(stack->index, &stack->cursor, &entry) <= 0)
		return true;
	PD_ROLLED
	for (__u64 i = 0; i < PD_MAX_STACKED; i++) {
		if (PD_INSTANCE_BLOCK(stack->instance[i]) != entry.origin)
			continue;
		/* A workload must not step out by making a cgroup with an excepted name. */
		if (entry.effect == PD_EXCEPT && entry.conditions != PD_EXCEPT_WHOLE_INSTANCES &&
		    !stack->made_inside && !PD_INSTANCE_BOUND(stack->instance[i])) {
			stack->count = --count;
			stack->instance[i] = stack->instance[count % PD_MAX_STACKED];
			stack->instance[count % PD_MAX_STACKED] = 0;
		}
		return false;
	}
	if (entry.effect != PD_SELECT)
		return false;
	PD_OPAQUE(count);
	if (count < PD_MAX_STACKED) {
		stack->instance[count] = PD_INSTANCE(entry.origin, stack->level, stack->named);
		stack->count = count + 1;
	} else {
		stack->overflow = true;
	}
	return false;
}

PD_INLINE void pd_select_outcome(struct pd_stack *stack, __u32 outcome, __u32 named)
{
	stack->cursor = (struct pd_cursor){.line = outcome};
	stack->named = named;
	PD_LOOP_OVER(2 * PD_MAX_BOUNDARIES + 1, pd_select_entry, stack);
}

PD_INLINE __u32 pd_find_bindings(pd_table index, __u64 id)
{
	return pd_find_words(index, PD_SPACE_BINDING, id >> 32, id, 0);
}

/* The outcomes are the selectors' for this level's name, and the bindings' for its ID. */
PD_FUNCTION int pd_select_level(struct pd_stack *stack, __u32 selectors, __u32 bindings, __u32 made_inside)
{
	if (!stack)
		return 0;
	stack->level++;
	stack->made_inside |= made_inside;
	pd_select_outcome(stack, selectors, !stack->made_inside);
	pd_select_outcome(stack, bindings, true | PD_BOUND);
	return 0;
}

#endif
