/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Drops from a state of an automaton the positions that can no longer change its result. Otherwise a state
 * remembers which of the patterns have come past a `*` or `**`, and each such pattern doubles the states.
 */
#ifndef PADDOCK_PRUNING_H
#define PADDOCK_PRUNING_H

#include "policy-compiler/tables/builder.h"

/* What the tags of the patterns mean. */
struct pd_tag_order {
	/* Whether a match of `tag` adds nothing to one of `wider`. It must be reflexive and transitive. */
	bool (*covers)(void *context, uint32_t wider, uint32_t tag);
	/* From now on, some matches of `tag` will go unseen. */
	void (*dropped)(void *context, uint32_t wider, uint32_t tag);
	void *context;
};

struct pd_pruned_position {
	uint32_t tag;
	bool repeats, takes_any, ends;
	/* Set by pd_pruning_add(). */
	bool floats;        /* it is at or after a repeat that does not end its pattern */
	uint32_t symbol;    /* equal for positions that take the same input */
	uint32_t rest;      /* equal for positions from which the patterns go on alike; 0 for nothing more */
	uint32_t canonical; /* the first position that is the same in all of these */
};

struct pd_star {
	uint32_t position;
	uint32_t next; /* the star with the same continuation, plus one */
	bool dropped;
};

/* Starts with `builder` and `order`, and otherwise all zeroes. */
struct pd_pruning {
	struct pd_builder *builder;
	struct pd_tag_order order;
	VEC(struct pd_pruned_position) positions;
	struct pd_interned symbols, rests, kinds;
	struct pd_words first_of_kind;
	/* Of the state in hand: its positions that take any run of input, listed by what follows them. */
	VEC(struct pd_star) stars;
	struct pd_words first_star;
};

/* Describes the automaton's next position. `input` is any words that stand for what it takes. */
void pd_pruning_add(struct pd_pruning *pruning, struct pd_pruned_position position, const uint32_t *input,
                    size_t count);

/* Whether the pattern at `wider` matches all that the one at `position` still can, and its tag covers. */
bool pd_pruning_subsumes(const struct pd_pruning *pruning, uint32_t wider, uint32_t position);

/* Leaves a sorted set. Positions that do not float are all kept, since they are few at a time. */
void pd_prune(struct pd_pruning *pruning, struct pd_words *set);

void pd_pruning_free(struct pd_pruning *pruning);

#endif
