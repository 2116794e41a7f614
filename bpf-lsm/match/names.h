/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the automata that take one step for each name of a path. */
#ifndef PADDOCK_MATCH_NAMES_H
#define PADDOCK_MATCH_NAMES_H

#include "bpf-lsm/match/numbers.h"

PD_INLINE void pd_state_break(struct pd_state *state)
{
	state->fan = 0;
	state->shape = PD_SHAPE(0, 0, 0xff, 0xff);
	state->outcome = PD_NO_LINE;
	state->summary = (struct pd_summary){.doubtful = 0xff, .doubtful_if_host_mount = 0xff};
}

PD_INLINE __u64 pd_piece_hash(const struct pd_piece *piece, __u32 shape)
{
	__u64 hash = pd_mix(PD_SHAPE_SEED(shape), piece->word[0]);

	if (piece->word[1])
		hash = pd_mix(pd_mix(pd_mix(hash, piece->word[1]), piece->word[2]), piece->word[3]);
	return hash * PD_MIX;
}

/* `choice` is 0 or 1. */
PD_INLINE __u32 pd_piece_slot(__u64 hash, __u32 shape, int choice)
{
	return (hash >> (choice ? 22 : 43)) & ((1U << PD_SHAPE_SLOT_BITS(shape)) - 1);
}

PD_INLINE bool pd_edge_is(const struct pd_edge *edge, const struct pd_piece *piece)
{
	return edge->piece.word[0] == piece->word[0] && edge->piece.word[1] == piece->word[1] &&
	       edge->piece.word[2] == piece->word[2] && edge->piece.word[3] == piece->word[3] && edge->used;
}

/* Returns whether an edge has this piece, and if so takes it. */
PD_INLINE bool pd_take_edge(pd_table table, struct pd_state *state, const struct pd_piece *piece)
{
	const struct pd_edge *edge;
	__u64 hash;

	if (PD_SHAPE_SLOT_BITS(state->shape) == PD_NO_SLOTS)
		return false;
	hash = pd_piece_hash(piece, state->shape);
	edge = pd_line(table, state->fan + 1 + pd_piece_slot(hash, state->shape, 0));
	if (edge && !pd_edge_is(edge, piece)) {
		if (!edge->displaced)
			return false;
		edge = pd_line(table, state->fan + 1 + pd_piece_slot(hash, state->shape, 1));
		if (edge && !pd_edge_is(edge, piece))
			return false;
	}
	if (edge)
		*state = edge->next;
	else
		pd_state_break(state);
	return true;
}

/*
 * For a name shorter than a piece, or one piece of a longer name. Returns false, with the state unchanged,
 * when wildcards must see the name. The state must have a fan.
 */
PD_FUNCTION int pd_step_piece(pd_table table, struct pd_state *state, const struct pd_piece *piece)
{
	const struct pd_fan *fan;

	if (!state || !piece)
		return false;
	if (pd_take_edge(table, state, piece))
		return true;
	fan = pd_line(table, state->fan);
	if (!fan || fan->wildcards)
		return false;
	*state = fan->otherwise;
	return true;
}

/* Returns whether the name is one of the state's literal ones, and if so steps. */
PD_FUNCTION int pd_step_literal(pd_table table, struct pd_state *state, __u64 name, __u32 length)
{
	struct pd_state inner;
	struct pd_piece piece;

	if (!state)
		return false;
	inner = *state;
	PD_ROLLED
	for (int i = 0; i < PD_MAX_PIECES; i++) {
		__u64 size = length - i * PD_PIECE;

		PD_OPAQUE(size);
		if (size > PD_PIECE)
			size = PD_PIECE;
		piece = (struct pd_piece){0};
		if (pd_copy(&piece, size, name + (__u64)i * PD_PIECE)) {
			pd_state_break(state);
			return true;
		}
		/* Fans between the pieces of a name have PD_STEP_BROKEN for wildcards, so a miss returns
		 * false. */
		if (!pd_step_piece(table, &inner, &piece))
			return false;
		/* Off the literal names, the first piece alone has already led to the right place. */
		if (size < PD_PIECE || inner.outcome != PD_INSIDE_NAME) {
			*state = inner;
			return true;
		}
	}
	return false;
}

PD_FUNCTION int pd_step_wildcards(pd_table table, struct pd_state *state, __u64 name, __u32 length)
{
	const struct pd_states *classes;
	const struct pd_fan *fan;
	__u32 class;

	if (!state)
		return 0;
	fan = pd_line(table, state->fan);
	if (!fan) {
		pd_state_break(state);
		return 0;
	}
	class = fan->wildcards ? pd_find_bytes(table, fan->wildcards, name, length) : 0;
	if (!class) {
		*state = fan->otherwise;
		return 0;
	}
	classes = class == PD_NO_LINE ? NULL : pd_line(table, fan->classes + (class - 1) / 4);
	if (classes)
		*state = classes->state[(class - 1) % 4];
	else
		pd_state_break(state);
	return 0;
}

PD_INLINE void pd_step_name(pd_table table, struct pd_state *state, __u64 name, __u32 length)
{
	if (state->fan && !pd_step_literal(table, state, name, length))
		pd_step_wildcards(table, state, name, length);
}

/* Where a view starts, given the result of PD_SPACE_HOST_FS or PD_SPACE_FS_TYPE. */
PD_INLINE void pd_start_state(pd_table table, __u32 line, struct pd_state *state)
{
	const struct pd_states *start = line ? pd_line(table, line) : NULL;

	if (start)
		*state = start->state[0];
	else if (line)
		pd_state_break(state);
	else
		*state = (struct pd_state){0};
}

#endif
