/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Remembers where transitions lead. A transition reaches the positions that any input would, which are many
 * when many patterns start with a star, and a few more. Knowing the former by a number spares reading them.
 */
#ifndef PADDOCK_SUCCESSORS_H
#define PADDOCK_SUCCESSORS_H

#include "policy-compiler/tables/builder.h"

/* Turns the set of positions into a state, and returns whatever stands for that. */
typedef uint32_t pd_set_closer(void *context);

/* Starts with the first four, and otherwise all zeroes. */
struct pd_successors {
	struct pd_builder *builder;
	struct pd_words *set;
	pd_set_closer *close;
	void *context;
	struct pd_words always; /* the positions that any input reaches from the state in hand */
	uint32_t always_number;
	struct pd_interned always_sets, transitions;
	struct pd_words results; /* by transition */
};

/* Takes `set` as the positions that any input reaches, from now on. */
void pd_successors_start(struct pd_successors *successors);
/* What `close` gives for those together with the positions that are now in `set`. */
uint32_t pd_successor(struct pd_successors *successors);

void pd_successors_free(struct pd_successors *successors);

#endif
