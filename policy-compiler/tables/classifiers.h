/* SPDX-License-Identifier: GPL-2.0-only */
/* Automata over bytes that tell which of a state's wildcards a component matches: its class. */
#ifndef PADDOCK_CLASSIFIERS_H
#define PADDOCK_CLASSIFIERS_H

#include "policy-compiler/tables/path_states.h"
#include "policy-compiler/tables/pruning.h"

/* A position of a path automaton, with the literal or wildcard that it takes. */
struct pd_text_use {
	uint32_t text;
	uint32_t position;
};

/* Sorted by text. */
struct pd_text_uses {
	struct pd_text_use *items;
	size_t count, capacity;
};

/* Those of one text, as a view into `uses`. */
struct pd_text_uses pd_text_uses_of(const struct pd_text_uses *uses, uint32_t text);

struct pd_classifier {
	uint32_t step;
	/* Sets of texts; class 0 is the empty one. Pruning leaves out texts that add nothing to the others.
	 */
	struct pd_interned classes;
	struct pd_words unseen; /* those texts */
	/* See struct pd_path_transitions and struct pd_path_class. */
	uint32_t deciding_wildcards;
	struct pd_words deciding_matches; /* by class */
};

/* Starts with the first three, and otherwise all zeroes. */
struct pd_classifiers {
	struct pd_builder *builder;
	struct pd_path_automaton *automaton;
	const struct pd_pruning *pruning; /* of the automaton's positions, if the builder prunes */
	struct pd_interned keys;
	VEC(struct pd_classifier) built;
};

/* Writes the rows, unless an earlier classifier will do. The result is valid until the next call. */
const struct pd_classifier *pd_classifier_for(struct pd_classifiers *classifiers,
                                              const struct pd_text_uses *wildcards);

void pd_classifiers_free(struct pd_classifiers *classifiers);

#endif
