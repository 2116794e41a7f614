/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays a path automaton out in lines. */
#ifndef PADDOCK_PATH_EMIT_H
#define PADDOCK_PATH_EMIT_H

#include "policy-compiler/tables/path_states.h"

void pd_path_automaton_emit(struct pd_builder *builder, struct pd_path_automaton *automaton);
/* The state in which a root starts, once the automaton is laid out. */
struct pd_state pd_path_automaton_root(const struct pd_path_automaton *automaton, uint32_t root);

#endif
