/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a step of the automata that take one for each name of a path. */
#ifndef PADDOCK_MATCH_COMPONENTS_H
#define PADDOCK_MATCH_COMPONENTS_H

#include "bpf-lsm/match/numbers.h"

PD_INLINE void pd_state_break(struct pd_state *state)
{
	state->transitions = 0;
	state->info = PD_INFO(0, 0, 0xff, 0xff);
	state->outcome = PD_NO_LINE;
	state->summary = (struct pd_summary){.doubtful = 0xff, .doubtful_if_host_mount = 0xff};
}

/* The hash of a name shorter than two words. */
PD_INLINE __u64 pd_words_hash(__u64 first, __u64 second, __u32 info)
{
	return pd_mix(second * PD_MIX + PD_INFO_SEED(info), first) * PD_MIX;
}

PD_INLINE __u64 pd_piece_hash(const struct pd_piece *piece, __u32 info)
{
	__u64 rest = piece->word[1];

	if (rest >> 56)
		rest = pd_mix(pd_mix(pd_mix(PD_INFO_SEED(info), rest), piece->word[2]), piece->word[3]);
	return pd_words_hash(piece->word[0], rest, info);
}

/* `choice` is 0 or 1. */
PD_INLINE __u32 pd_piece_slot(__u64 hash, __u32 info, int choice)
{
	return (hash >> (choice ? 22 : 43)) & ((1U << PD_INFO_SLOT_BITS(info)) - 1);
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

	if (PD_INFO_SLOT_BITS(state->info) == PD_NO_SLOTS)
		return false;
	hash = pd_piece_hash(piece, state->info);
	edge = pd_line(table, state->transitions + 1 + pd_piece_slot(hash, state->info, 0));
	if (edge && !pd_edge_is(edge, piece)) {
		if (!edge->displaced)
			return false;
		edge = pd_line(table, state->transitions + 1 + pd_piece_slot(hash, state->info, 1));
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
 * when wildcards must see the name. The state must have a transitions.
 */
PD_INLINE bool pd_step_piece(pd_table table, struct pd_state *state, const struct pd_piece *piece)
{
	const struct pd_transitions *transitions;

	if (pd_take_edge(table, state, piece))
		return true;
	transitions = pd_line(table, state->transitions);
	if (!transitions || transitions->wildcards)
		return false;
	*state = transitions->otherwise;
	return true;
}

/* For a name that is none of the literal ones of the state's transitions. */
PD_INLINE void pd_take_class(pd_table table, struct pd_state *state, __u32 class)
{
	const struct pd_transitions *transitions = pd_line(table, state->transitions);
	const struct pd_states *classes;

	if (transitions && !class) {
		*state = transitions->otherwise;
		return;
	}
	classes = transitions && class != PD_NO_LINE ? pd_line(table, transitions->classes + (class - 1) / 4)
	                                             : NULL;
	if (classes)
		*state = classes->state[(class - 1) % 4];
	else
		pd_state_break(state);
}

/* PD_VIEW_FS knows a file system by its magic alone, and has 0 for the rest. */
PD_INLINE struct pd_piece pd_file_system_piece(enum pd_view view, __u32 device, __u32 magic,
                                               __u32 root_generation)
{
	return (struct pd_piece){{(__u64)device << 32 | magic, (__u64)view << 32 | root_generation}};
}

PD_FUNCTION int pd_find_start(pd_table table, struct pd_state *state, __u64 first, __u64 second)
{
	const struct pd_spaces *spaces = pd_line(table, PD_LINE_SPACES);

	if (!state)
		return true;
	if (!spaces) {
		pd_state_break(state);
		return true;
	}
	state->transitions = spaces->file_systems;
	state->info = spaces->file_systems_info;
	if (pd_take_edge(table, state, &(struct pd_piece){{first, second}}))
		return true;
	*state = (struct pd_state){0};
	return false;
}

/* Sets the state to where the view starts in a file system. Returns whether any rule knows that one. */
PD_INLINE bool pd_start_view(pd_table table, struct pd_state *state, enum pd_view view, __u32 device,
                             __u32 magic, __u32 root_generation)
{
	struct pd_piece piece = pd_file_system_piece(view, device, magic, root_generation);

	return pd_find_start(table, state, piece.word[0], piece.word[1]);
}

#endif
