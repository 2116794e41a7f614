/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds which directories the rules treat alike all the way down, so that one may be renamed to the other. */
#ifndef PADDOCK_SUBTREE_CLASSES_H
#define PADDOCK_SUBTREE_CLASSES_H

#include "policy-compiler/tables/path_states.h"

/*
 * Sets the subtree classes of every transition set. All start with one colour, and each round tells them
 * apart one component deeper, until no more split. The result errs only towards "unlike", which makes `mv`
 * copy. A block's sets are held against the colours that the annex's had in the same round.
 */
void pd_subtree_classes_find(struct pd_builder *builder, struct pd_path_automaton *automaton);
/* Frees what an annex keeps for that. */
void pd_subtree_classes_free(struct pd_path_automaton *automaton);

#endif
