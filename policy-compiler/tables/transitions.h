/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays out the choice of one state among many, by a piece of a component, as a cuckoo table of edges. */
#ifndef PADDOCK_TRANSITIONS_H
#define PADDOCK_TRANSITIONS_H

#include "policy-compiler/tables/builder.h"

/*
 * Adds a struct pd_transitions and an edge for each piece, and returns the line of the former. No two pieces
 * may be equal. Unless the builder runs out, `lines` gets the line of each edge, whose `next` the caller
 * fills in.
 */
uint32_t pd_edges_place(struct pd_builder *builder, const struct pd_piece *pieces, size_t count,
                        uint32_t *info, uint32_t *lines);

#endif
