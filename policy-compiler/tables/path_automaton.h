/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a deterministic automaton that takes one step for each name of a path. */
#ifndef PADDOCK_PATH_AUTOMATON_H
#define PADDOCK_PATH_AUTOMATON_H

#include "policy-compiler/tables/outcome.h"

enum pd_segment_type {
	PD_SEGMENT_LITERAL,
	PD_SEGMENT_WILDCARD,
	PD_SEGMENT_ANY,
	PD_SEGMENT_END,
};

struct pd_segment {
	uint32_t text; /* in `texts`: the name, or its glob */
	uint32_t clause;
	uint8_t type;
	bool repeats; /* any number of times, or none */
};

struct pd_path_edge {
	uint32_t text;
	uint32_t state;
	uint32_t fallback; /* where the name would lead if it were not a literal */
};

/* Where each name leads. States that differ only in what they accept share one. */
struct pd_path_transitions {
	uint32_t otherwise;
	uint32_t wildcards; /* a step, or 0 */
	uint32_t first_class, class_count;
	uint32_t first_edge, edge_count;
	bool loops; /* every name leads to the state that is exactly this transitions */
	/* Set on the way out. */
	uint32_t line, info;
	uint32_t subtree_class[2];
	uint8_t reach, reach_mounted;
};

struct pd_path_state {
	uint32_t transitions;
	uint32_t first_entry, entry_count;
	bool final;
	struct pd_summary summary;
	uint32_t outcome;
};

/* All zeroes is empty. State 0 and transitions 0 match nothing. */
struct pd_path_automaton {
	VEC(struct pd_segment) segments;
	struct pd_interned texts;
	VEC(struct pd_words) roots; /* the positions at which each root's patterns start */
	struct pd_words root_states;
	VEC(struct pd_path_state) states;
	VEC(struct pd_path_transitions) transition_sets;
	VEC(struct pd_path_edge) edges;
	struct pd_words classes; /* states */
	struct pd_entries entries;
};

/*
 * Adds a path glob under one of several roots, numbered from 0. `lead`, if not NULL, is a glob for any number
 * of names in front of it. Add patterns in the order of their clauses.
 */
void pd_path_automaton_add(struct pd_path_automaton *automaton, uint32_t root, const char *lead,
                           const char *glob, uint32_t clause);

/* Finds the states and writes their lines. Afterwards, check whether the builder ran out. */
void pd_path_automaton_build(struct pd_builder *builder, struct pd_path_automaton *automaton);

struct pd_state pd_path_automaton_root(const struct pd_path_automaton *automaton, uint32_t root);
void pd_path_automaton_free(struct pd_path_automaton *automaton);

/* The stages of pd_path_automaton_build() after the first. */
void pd_subtree_classes_find(struct pd_builder *builder, struct pd_path_automaton *automaton);
void pd_path_automaton_emit(struct pd_builder *builder, struct pd_path_automaton *automaton);

#endif
