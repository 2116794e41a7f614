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

/* The hash of a name shorter than two words. */
PD_INLINE __u64 pd_words_hash(__u64 first, __u64 second, __u32 shape)
{
	return pd_mix(second * PD_MIX + PD_SHAPE_SEED(shape), first) * PD_MIX;
}

PD_INLINE __u64 pd_piece_hash(const struct pd_piece *piece, __u32 shape)
{
	__u64 rest = piece->word[1];

	if (rest >> 56)
		rest = pd_mix(pd_mix(pd_mix(PD_SHAPE_SEED(shape), rest), piece->word[2]), piece->word[3]);
	return pd_words_hash(piece->word[0], rest, shape);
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
 * For a name shorter than a piece. Returns false, with the state unchanged,
 * when wildcards must see the name. The state must have a fan.
 */
PD_INLINE bool pd_step_piece(pd_table table, struct pd_state *state, const struct pd_piece *piece)
{
	const struct pd_fan *fan;

	if (pd_take_edge(table, state, piece))
		return true;
	fan = pd_line(table, state->fan);
	if (!fan || fan->wildcards)
		return false;
	*state = fan->otherwise;
	return true;
}

/* Returns whether an edge has the name's next piece, and if so takes it. */
PD_FUNCTION int pd_step_literal(pd_table table, struct pd_state *state, __u64 bytes, __u64 left)
{
	struct pd_piece piece = {0};

	PD_CLAMP(left, PD_PIECE);
	if (!state)
		return false;
	if (!pd_copy(&piece, left, bytes))
		return pd_take_edge(table, state, &piece);
	pd_state_break(state);
	return true;
}

/* The class of a name that is none of the fan's literal ones. */
PD_FUNCTION __u32 pd_classify(pd_table table, __u32 line, __u64 name, __u32 length)
{
	const struct pd_fan *fan = pd_line(table, line);

	return fan && fan->wildcards ? pd_find_bytes(table, fan->wildcards, name, length) : 0;
}

PD_FUNCTION int pd_step_class(pd_table table, struct pd_state *state, __u32 line, __u32 class)
{
	const struct pd_fan *fan = pd_line(table, line);
	const struct pd_states *classes;

	if (!state)
		return 0;
	if (fan && !class) {
		*state = fan->otherwise;
		return 0;
	}
	classes = fan && class != PD_NO_LINE ? pd_line(table, fan->classes + (class - 1) / 4) : NULL;
	if (classes)
		*state = classes->state[(class - 1) % 4];
	else
		pd_state_break(state);
	return 0;
}

/* The table comes by address, so that it takes no register across the calls. */
PD_INLINE void pd_step_name(const pd_table *table, struct pd_state *state, __u64 name, __u32 length)
{
	__u32 fan = state->fan, class;

	if (!fan)
		return;
	PD_ROLLED
	for (__u64 offset = 0; offset < (__u64)PD_MAX_PIECES * PD_PIECE; offset += PD_PIECE) {
		PD_OPAQUE(offset);
		if (!pd_step_literal(*table, state, name + offset, length - offset))
			break;
		if (state->outcome != PD_INSIDE_NAME)
			return;
	}
	class = pd_classify(*table, fan, name, length);
	pd_step_class(*table, state, fan, class);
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
