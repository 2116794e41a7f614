/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a deterministic automaton over numbers: the words of a key, or the bytes of a name. */
#ifndef PADDOCK_NUMBER_AUTOMATON_H
#define PADDOCK_NUMBER_AUTOMATON_H

#include "policy-compiler/tables/pruning.h"

/* Enough for a position's own state, with a way out of it for each of many other patterns. */
#define PD_FAIR_EFFORT_A_SYMBOL 2000

struct pd_number_position {
	uint32_t first_range, range_count;
	uint32_t tag; /* of its pattern */
	bool repeats;
	bool ends;
};

/* All zeroes is empty. */
struct pd_number_patterns {
	VEC(struct pd_number_position) positions;
	VEC(struct pd_range) ranges;
	struct pd_words starts;
	struct pd_tag_order order; /* if it is set and the builder prunes, states are pruned */
};

/* Matches keys whose first words lie in these ranges. Add patterns in the order of their tags. */
void pd_number_add_key(struct pd_number_patterns *patterns, const struct pd_range *ranges, size_t count,
                       uint32_t tag);
/* Matches the names that a valid glob does. */
void pd_number_add_glob(struct pd_number_patterns *patterns, const char *glob, size_t length, uint32_t tag);
/* Adds all of `more`. The tags are then out of order, so the result must not be pruned. */
void pd_number_add_all(struct pd_number_patterns *patterns, const struct pd_number_patterns *more);

/* The steps that building takes, at most, if the patterns do not multiply. */
uint64_t pd_number_fair_effort(const struct pd_number_patterns *patterns);

/* Gives the result for the sorted tags of the patterns that match. It is not asked about none: that is 0. */
typedef uint32_t pd_number_result(void *context, const struct pd_words *tags);

/*
 * Writes the rows, frees the patterns and returns the first step. If the builder runs out, `*culprit` gets
 * the tag of a likely cause.
 */
uint32_t pd_number_build(struct pd_builder *builder, struct pd_number_patterns *patterns,
                         pd_number_result *result, void *context, uint32_t *culprit);
void pd_number_patterns_free(struct pd_number_patterns *patterns);

#endif
