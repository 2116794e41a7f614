/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A path automaton in memory, as each stage of its construction hands it to the next. An annex's stays there,
 * and each block adds its own patterns to that. Only the states that have one of those in play are new, and
 * the rest of the block's automaton is the annex's.
 */
#ifndef PADDOCK_PATH_STATES_H
#define PADDOCK_PATH_STATES_H

#include "policy-compiler/tables/outcome.h"

enum pd_segment_type {
	PD_SEGMENT_LITERAL,
	PD_SEGMENT_WILDCARD,
	PD_SEGMENT_ANY,
	PD_SEGMENT_END,
};

struct pd_segment {
	uint32_t text; /* in `texts`: the component, or its glob */
	uint32_t clause;
	uint32_t canonical; /* the position that stands for this one in a state */
	uint8_t type;
	bool repeats; /* any number of times, or none */
};

struct pd_path_edge {
	uint32_t text;
	uint32_t state;
	uint32_t fallback; /* where the component would lead if it were not a literal */
};

struct pd_path_class {
	uint32_t state;
	/* Stands for those of its wildcards that can change a verdict. 0 if an earlier class has the same. */
	uint32_t deciding_matches;
};

/* A transition set: where each component leads. States that differ only in what they accept share one. */
struct pd_path_transitions {
	uint32_t otherwise;
	uint32_t wildcards;          /* a step, or 0 */
	uint32_t deciding_wildcards; /* stands for those that can change a verdict */
	uint32_t first_class, class_count;
	uint32_t first_edge, edge_count;
	bool loops; /* no component changes which positions are live */
	/* Set on the way out. */
	uint32_t line, info;
	uint32_t subtree_class[2];
	uint8_t reach, reach_mounted;
};

struct pd_path_state {
	uint32_t transition_set;
	uint32_t first_entry, entry_count;
	bool final;
	struct pd_summary summary;
	uint32_t outcome;
};

struct pd_path_root {
	struct pd_words starts; /* the positions at which its patterns start, except the annex's */
	uint32_t state, annex_state;
	uint64_t annex_effort; /* that is fair for the annex's patterns */
};

/* What one round of subtree_classes.c makes of a range of the states and transition sets. */
struct pd_colours {
	uint64_t *states, *transition_sets;
	/* A hash table of those sets' colours. A slot has the place of a set with its colour, plus one. */
	uint32_t *slots;
	size_t slot_mask;
};

struct pd_colour_rounds {
	struct pd_colours *items;
	size_t count, capacity;
	size_t needed; /* the last of so many changed nothing */
	uint32_t classes;
};

/* How many of each an automaton has from its annex. They come first. */
struct pd_path_counts {
	uint32_t roots, segments, texts, states, transition_sets, edges, classes, entries, deciding_keys,
	        deciding_matches;
};

/* All zeroes is empty. State 0 and transition set 0 match nothing. */
struct pd_path_automaton {
	VEC(struct pd_segment) segments;
	struct pd_interned texts;
	VEC(struct pd_path_root) roots;
	VEC(struct pd_path_state) states;
	VEC(struct pd_path_transitions) transition_sets;
	/* Sets of positions, numbered as the states and the transition sets are. */
	struct pd_interned state_sets, live_sets;
	VEC(struct pd_path_edge) edges;
	VEC(struct pd_path_class) classes;
	struct pd_entries entries;
	struct pd_interned deciding_keys, deciding_matches; /* see classifiers.c */
	struct pd_path_counts annex;
	struct pd_colour_rounds annex_rounds[2]; /* for each kind of subtree class */
};

#endif
