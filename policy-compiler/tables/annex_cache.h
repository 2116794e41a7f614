/* SPDX-License-Identifier: GPL-2.0-only */
/* Compiles the common rules once for all the boundaries of a policy that have the same ones. */
#ifndef PADDOCK_ANNEX_CACHE_H
#define PADDOCK_ANNEX_CACHE_H

#include "policy-compiler/tables/origins.h"
#include "policy-compiler/tables/patterns.h"

/* All that an annex is made from. */
struct pd_recipe {
	struct pd_ingredient *items;
	size_t count, capacity;
	bool default_allow;
	unsigned flags; /* the model's */
};

/* An annex, and all that a block needs to continue its automata. */
struct pd_known_annex {
	struct pd_recipe recipe;
	const struct pd_block *block; /* NULL if it was too large */
	struct pd_block_patterns patterns;
	struct pd_clauses clauses;
	struct pd_words clause_ends; /* for each common rule, how many clauses there are up to its last */
};

/* All zeroes is empty. */
struct pd_annex_cache {
	struct pd_known_annex **items;
	size_t count, capacity;
};

/* NULL if the model can have none. It is valid until the next call. `default_allow` is as a builder's. */
struct pd_known_annex *pd_annex_for(struct pd_model *model, const struct pd_origins *origins,
                                    bool default_allow);
/* Starts a new builder with the annex's clauses, which then stand for this model's rules. */
void pd_annex_continue(const struct pd_known_annex *annex, struct pd_model *model,
                       struct pd_builder *builder);
void pd_annex_cache_free(struct pd_annex_cache *cache);

#endif
