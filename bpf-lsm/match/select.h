/* SPDX-License-Identifier: GPL-2.0-only */
/* Which instances a cgroup is in, worked out one level of its path at a time. */
#ifndef PADDOCK_MATCH_SELECT_H
#define PADDOCK_MATCH_SELECT_H

#include "bpf-lsm/match/evaluate.h"

/*
 * An instance in one word: its block's first line, the level of its top cgroup, and whether it is named. Only
 * a named one counts as the peer `boundary NAME`; one whose cgroup a confined task made is not.
 */
#define PD_INSTANCE(block, level, named) ((__u32)(block) | (__u32)(level) << 24 | (__u32)(named) << 29)
#define PD_INSTANCE_BLOCK(instance) ((instance) & (PD_MAX_IMAGE_LINES - 1))
#define PD_INSTANCE_LEVEL(instance) ((instance) >> 24 & 0x1f)
#define PD_INSTANCE_NAMED(instance) ((instance) >> 29 & 1)
/* Beside "named": it was bound, so no exception takes any of it out again. */
#define PD_BOUND 2
#define PD_INSTANCE_BOUND(instance) ((instance) >> 29 & PD_BOUND)

/* Its boundary is in audit mode. */
#define PD_INSTANCE_AUDITS 0x80000000U

/* The instances found so far. */
struct pd_stack {
	__u32 instance[PD_MAX_STACKED];
	struct pd_cursor cursor;
	__u32 bindings; /* this level's, if they are still to come after the cursor's entries */
	__u8 count;
	__u8 overflow;
	__u8 level;
	__u8 made_inside : 1;   /* a confined task made this level, or one above */
	__u8 audit_dropped : 1; /* an instance in audit mode found no place */
	__u8 unreadable : 1;    /* a list could not be read, so instances may be missing */
	__u8 bound : 1;         /* the cursor is among the bindings */
};

/* Audit mode must change no verdict, so such an instance never makes the stack overflow. */
PD_INLINE void pd_add_to_full_stack(struct pd_stack *stack, __u32 instance)
{
	if (instance & PD_INSTANCE_AUDITS) {
		stack->audit_dropped = true;
		return;
	}
	PD_ROLLED
	for (__u64 i = 0; i < PD_MAX_STACKED; i++) {
		if (stack->instance[i] & PD_INSTANCE_AUDITS) {
			stack->instance[i] = instance;
			stack->audit_dropped = true;
			return;
		}
	}
	stack->overflow = true;
}

/* Adds or removes the instance of the boundary that a PD_SELECT or PD_EXCEPT entry is about. */
PD_INLINE void pd_select_entry(struct pd_stack *stack, const struct pd_entry *entry)
{
	__u64 count = stack->count;
	__u32 instance;

	PD_ROLLED
	for (__u64 i = 0; i < PD_MAX_STACKED; i++) {
		if (PD_INSTANCE_BLOCK(stack->instance[i]) != entry->origin)
			continue;
		/* A workload must not step out by making a cgroup with an excepted name. */
		if (entry->effect == PD_EXCEPT && entry->conditions != PD_EXCEPT_WHOLE_INSTANCES &&
		    !stack->made_inside && !PD_INSTANCE_BOUND(stack->instance[i])) {
			stack->count = --count;
			stack->instance[i] = stack->instance[count % PD_MAX_STACKED];
			stack->instance[count % PD_MAX_STACKED] = 0;
		}
		return;
	}
	if (entry->effect != PD_SELECT)
		return;
	instance = PD_INSTANCE(entry->origin, stack->level,
	                       stack->bound ? true | PD_BOUND : !stack->made_inside);
	if (entry->guard == PD_SELECTS_FOR_AUDIT)
		instance |= PD_INSTANCE_AUDITS;
	PD_CHECKED_HERE(count);
	if (count < PD_MAX_STACKED) {
		stack->instance[count] = instance;
		stack->count = count + 1;
	} else {
		pd_add_to_full_stack(stack, instance);
	}
}

/* Deals with one of this level's entries. Returns false if none was left. */
PD_INLINE bool pd_select_next(const struct pd_lines *index, struct pd_stack *stack)
{
	struct pd_entry entry;
	int found;

	if (!stack->cursor.line) {
		if (!stack->bindings)
			return false;
		stack->cursor = (struct pd_cursor){.line = stack->bindings};
		stack->bindings = 0;
		stack->bound = true;
	}
	found = pd_next_entry(index, &stack->cursor, &entry);
	if (found > 0)
		pd_select_entry(stack, &entry);
	if (found < 0) {
		stack->unreadable = true;
		stack->cursor.line = 0;
	}
	return true;
}

/* Before each index block, whose boundaries are matched from the root cgroup again. */
PD_INLINE void pd_begin_at_root(struct pd_stack *stack)
{
	stack->level = 0;
	stack->made_inside = false;
}

/* The caller goes on to set the cursor to the selectors' outcome for its name, and `bindings` for its ID. */
PD_INLINE void pd_begin_level(struct pd_stack *stack, bool made_inside)
{
	stack->level++;
	stack->made_inside |= made_inside;
	stack->cursor.index = 0;
	stack->bound = false;
}

PD_INLINE struct pd_key pd_binding_key(__u64 id)
{
	return (struct pd_key){{id >> 32, (__u32)id}};
}

#endif
