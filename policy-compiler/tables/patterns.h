/* SPDX-License-Identifier: GPL-2.0-only */
/* The patterns that a block's automata are built from. */
#ifndef PADDOCK_PATTERNS_H
#define PADDOCK_PATTERNS_H

#include "policy-compiler/tables/host_name_space.h"
#include "policy-compiler/tables/number_automaton.h"
#include "policy-compiler/tables/path_automaton.h"

/* All zeroes is empty. */
struct pd_block_patterns {
	/* Root 0 is the visible view. */
	struct pd_path_automaton paths;
	/* Each is a view, device, magic and root generation. Its root in `paths` is 1 plus its number. */
	struct pd_interned file_systems;
	struct pd_number_patterns spaces[PD_MAX_SPACES];
	struct pd_named_hosts host_names;
	struct pd_words memfd, foreign; /* clauses */
	/* What remains of an annex's, for each block to add to. */
	struct {
		uint32_t file_systems, memfd, foreign; /* how many */
		struct pd_number_patterns spaces[PD_MAX_SPACES];
		uint32_t first_steps[PD_MAX_SPACES];
	} annex;
};

/* The steps that building takes, at most, if the patterns do not multiply. */
uint64_t pd_block_patterns_fair_effort(const struct pd_block_patterns *patterns);

/*
 * Writes every automaton into the block. Afterwards, check whether the builder ran out. An annex's patterns
 * stay, and a block that continues that annex leaves only those.
 */
void pd_block_patterns_build(struct pd_builder *builder, struct pd_block_patterns *patterns);
void pd_block_patterns_free(struct pd_block_patterns *patterns);

/* Makes the block start the host and file-system views where its annex does. */
void pd_block_borrow_views(struct pd_block *block, const struct pd_block *annex);

#endif
