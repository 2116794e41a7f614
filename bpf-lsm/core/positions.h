/* SPDX-License-Identifier: GPL-2.0-only */
/* A position is the states of a file's three views, boiled down to what the fast path needs. */
#ifndef PADDOCK_CORE_POSITIONS_H
#define PADDOCK_CORE_POSITIONS_H

#include "bpf-lsm/match/components.h"

enum pd_position_flag {
	PD_POSITION_HOST_MOUNT = 1, /* PD_IF_HOST_MOUNT holds */
	PD_POSITION_IN_PROC = 2,
};

/* As in struct pd_summary, once it is known whether the mount is the host's. */
struct pd_plain_rights {
	__u8 allowed, allowed_if_owned, doubtful;
};

/* What a position says of the file at which it stands. */
union pd_outlook {
	struct {
		__u8 undecided;              /* the rights for which further names may change the answer */
		struct pd_plain_rights here; /* by all views. What is doubtful is not allowed. */
	};
	__u32 word;
};

/* By the whole word, whose low byte is `undecided`, since clang would otherwise take it apart at each step.
 */
PD_INLINE bool pd_is_undecided(union pd_outlook outlook, __u8 right)
{
	return outlook.word & right;
}

/* In place of a stamp. */
#define PD_UNSTAMPED 1

struct pd_position {
	__u64 stamp; /* stands for the policy and `key`, and never for others: see step_cache.h */
	/* Within one policy, where each name leads follows from these two words. The outlook does not. */
	union {
		__u64 key[2];
		struct {
			__u32 transitions[PD_VIEWS];
			struct pd_plain_rights settled; /* by the views that have no transitions */
			__u8 flags;
		};
	};
	__u32 info[PD_VIEWS];
	union pd_outlook outlook;
};

PD_INLINE void pd_begin_position(struct pd_position *position)
{
	position->stamp = PD_UNSTAMPED;
	position->outlook.word = 0;
}

PD_INLINE void pd_add_rights(struct pd_plain_rights *rights, struct pd_summary summary, bool host_mount)
{
	rights->allowed |= summary.allowed;
	rights->allowed_if_owned |= summary.allowed_if_owned;
	rights->doubtful |= host_mount ? summary.doubtful_if_host_mount : summary.doubtful;
}

/* After pd_begin_position(), for each view that is not settled yet. */
PD_INLINE void pd_place_view(struct pd_position *position, __u32 view, const struct pd_state *state)
{
	bool host_mount = position->flags & PD_POSITION_HOST_MOUNT;

	position->transitions[view] = state->transitions;
	position->info[view] = state->info;
	if (!state->transitions) {
		pd_add_rights(&position->settled, state->summary, host_mount);
		return;
	}
	pd_add_rights(&position->outlook.here, state->summary, host_mount);
	position->outlook.undecided |=
	        host_mount ? PD_INFO_REACH_MOUNTED(state->info) : PD_INFO_REACH(state->info);
}

PD_INLINE void pd_end_position(struct pd_position *position)
{
	const struct pd_plain_rights *settled = &position->settled;
	struct pd_plain_rights *here = &position->outlook.here;

	/* The host's view allows nothing. */
	if (position->transitions[PD_VIEW_VISIBLE] | position->transitions[PD_VIEW_FS])
		position->outlook.undecided |= ~settled->allowed;
	position->outlook.undecided &= ~settled->doubtful;
	here->doubtful |= settled->doubtful;
	here->allowed = (here->allowed | settled->allowed) & ~here->doubtful;
	here->allowed_if_owned = (here->allowed_if_owned | settled->allowed_if_owned) & ~here->doubtful;
}

#endif
