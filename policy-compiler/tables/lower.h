/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns rules into the patterns of a block's automata. */
#ifndef PADDOCK_LOWER_H
#define PADDOCK_LOWER_H

#include "policy-compiler/tables/path_automaton.h"
#include "policy-compiler/tables/number_automaton.h"

/* All zeroes is empty. */
struct pd_patterns {
	struct pd_path_automaton paths; /* root 0 is the visible view */
	struct pd_interned
	        file_systems; /* view, device, magic, root_generation; each has root 1 + its number */
	struct pd_number_patterns spaces[PD_SPACES];
	struct pd_words memfd, foreign; /* clauses */
};

/* `origin` is the rule's PD_ORIGIN(). Findings go to `rule` unless the origin is 0, which marks a built-in.
 */
void pd_lower_rule(struct pd_builder *builder, struct pd_patterns *patterns, struct pd_rule *rule,
                   uint32_t origin);

#endif
