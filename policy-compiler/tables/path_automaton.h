/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a deterministic automaton that takes one step for each component of a path. */
#ifndef PADDOCK_PATH_AUTOMATON_H
#define PADDOCK_PATH_AUTOMATON_H

#include "policy-compiler/tables/path_states.h"

/*
 * Adds a path glob under one of several roots, numbered from 0. `lead`, if not NULL, is a glob for any number
 * of components in front of it. Add patterns in the order of their clauses.
 */
void pd_path_automaton_add(struct pd_path_automaton *automaton, uint32_t root, const char *lead,
                           const char *glob, uint32_t clause);

/* The steps that building takes, at most, if the patterns do not multiply. */
uint64_t pd_path_automaton_fair_effort(const struct pd_path_automaton *automaton);

/* Finds the states and writes their lines. Afterwards, check whether the builder ran out. */
void pd_path_automaton_build(struct pd_builder *builder, struct pd_path_automaton *automaton);

/* Makes all that a built automaton has the annex's, so that each block can add its own patterns. */
void pd_path_automaton_make_annex(struct pd_path_automaton *automaton);
/* Forgets all that is not the annex's. */
void pd_path_automaton_rewind(struct pd_path_automaton *automaton);

void pd_path_automaton_free(struct pd_path_automaton *automaton);

#endif
