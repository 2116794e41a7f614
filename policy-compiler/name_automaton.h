/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a deterministic automaton that takes one step for each name of a path. */
#ifndef PADDOCK_NAME_AUTOMATON_H
#define PADDOCK_NAME_AUTOMATON_H

#include "policy-compiler/outcome.h"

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

struct pd_name_edge {
	uint32_t text;
	uint32_t state;
	uint32_t fallback; /* where the name would lead if it were not a literal */
};

/* Where each name leads. States that differ only in what they accept share one. */
struct pd_name_fan {
	uint32_t otherwise;
	uint32_t wildcards; /* a step, or 0 */
	uint32_t first_class, class_count;
	uint32_t first_edge, edge_count;
	bool loops; /* every name leads to the state that is exactly this fan */
	/* Set on the way out. */
	uint32_t line, shape;
	uint32_t likeness[2];
	uint8_t reach, reach_mounted;
};

struct pd_name_state {
	uint32_t fan;
	uint32_t first_entry, entry_count;
	bool final;
	struct pd_summary summary;
	uint32_t outcome;
};

/* All zeroes is empty. State 0 and fan 0 match nothing. */
struct pd_name_automaton {
	VEC(struct pd_segment) segments;
	struct pd_interned texts;
	VEC(struct pd_words) roots; /* the positions at which each root's patterns start */
	struct pd_words root_states;
	VEC(struct pd_name_state) states;
	VEC(struct pd_name_fan) fans;
	VEC(struct pd_name_edge) edges;
	struct pd_words classes; /* states */
	struct pd_entries entries;
};

/*
 * Adds a path glob under one of several roots, numbered from 0. `lead`, if not NULL, is a glob for any number
 * of names in front of it. Add patterns in the order of their clauses.
 */
void pd_name_add(struct pd_name_automaton *automaton, uint32_t root, const char *lead, const char *glob,
                 uint32_t clause);

/* Finds the states and writes their lines. Afterwards, check whether the builder ran out. */
void pd_name_build(struct pd_builder *builder, struct pd_name_automaton *automaton);

struct pd_state pd_name_root(const struct pd_name_automaton *automaton, uint32_t root);
void pd_name_free(struct pd_name_automaton *automaton);

/* The stages of pd_name_build() after the first. */
void pd_name_find_likeness(struct pd_builder *builder, struct pd_name_automaton *automaton);
void pd_name_emit(struct pd_builder *builder, struct pd_name_automaton *automaton);

#endif
