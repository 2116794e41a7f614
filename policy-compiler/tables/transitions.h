/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays out the choice of one state among many, by a piece of a name, as a cuckoo table of edges. */
#ifndef PADDOCK_TRANSITIONS_H
#define PADDOCK_TRANSITIONS_H

#include "policy-compiler/tables/builder.h"

/*
 * Adds a transitions's line and an edge for each piece, of which no two may be equal, and returns the
 * transitions's line. Unless the builder runs out, `lines` gets each edge's, whose `next` is the caller's to
 * fill in.
 */
uint32_t pd_edges_place(struct pd_builder *builder, const struct pd_piece *pieces, size_t count,
                        uint32_t *info, uint32_t *lines);

#endif
