/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One transition of an automaton over the components of a path. A component is looked up whole, in a cuckoo
 * table of the literal ones that the rules name. Only a component that is none of them meets the wildcards.
 */
#ifndef PADDOCK_MATCH_COMPONENTS_H
#define PADDOCK_MATCH_COMPONENTS_H

#include "bpf-lsm/match/numbers.h"

#define PD_PIECE_WORDS (PD_PIECE / 8)

/* A state is copied by words, since for an assignment clang keeps the destination's address on the stack. */
typedef __u64 __attribute__((may_alias)) pd_state_word;

struct pd_state_words {
	__u64 first, second;
};

PD_INLINE struct pd_state_words pd_state_words(const struct pd_state *state)
{
	return (struct pd_state_words){((const pd_state_word *)state)[0], ((const pd_state_word *)state)[1]};
}

PD_INLINE void pd_state_set_words(struct pd_state *state, struct pd_state_words words)
{
	((volatile pd_state_word *)state)[0] = words.first;
	((volatile pd_state_word *)state)[1] = words.second;
}

PD_INLINE void pd_state_set(struct pd_state *state, const struct pd_state *value)
{
	pd_state_set_words(state, pd_state_words(value));
}

/* Leads to an outcome that cannot be read, so every check of it is denied. */
PD_INLINE void pd_state_break(struct pd_state *state)
{
	state->transitions = 0;
	state->info = PD_INFO(0, 0, 0xff, 0xff);
	state->outcome = PD_NO_LINE;
	state->summary = (struct pd_summary){.doubtful = 0xff, .doubtful_if_host_mount = 0xff};
}

PD_INLINE bool pd_has_literals(const struct pd_state *state)
{
	return PD_INFO_SLOT_BITS(state->info) != PD_NO_SLOTS;
}

/* Whether no rule matches anything beneath it. */
PD_INLINE bool pd_is_dead_end(const struct pd_state *state)
{
	return state->transitions ? state->info & PD_INFO_ONLY_LITERALS && !pd_has_literals(state)
	                          : !state->outcome;
}

PD_INLINE __u64 pd_piece_hash(const struct pd_piece *piece, __u32 info)
{
	__u64 rest = piece->word[1];
	bool is_short = !(rest >> 56);

	if (!is_short)
		rest = pd_mix(pd_mix(pd_mix(PD_INFO_SEED(info), rest), piece->word[2]), piece->word[3]);
	return pd_mix(rest * PD_MIX + PD_INFO_SEED(info), piece->word[0]) * PD_MIX;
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

/* The edge that has the piece, or else one that does not, or NULL if unreadable. The state has literals. */
PD_INLINE const struct pd_edge *pd_find_edge(const struct pd_lines *lines, const struct pd_state *state,
                                             const struct pd_piece *piece)
{
	__u64 hash = pd_piece_hash(piece, state->info);
	const struct pd_edge *edge =
	        pd_lines_at(lines, state->transitions + 1 + pd_piece_slot(hash, state->info, 0));

	if (edge && !pd_edge_is(edge, piece) && edge->displaced)
		return pd_lines_at(lines, state->transitions + 1 + pd_piece_slot(hash, state->info, 1));
	return edge;
}

/* Returns false, with the state unchanged, if the piece is none of the state's literal ones. */
PD_INLINE bool pd_take_edge(const struct pd_lines *lines, struct pd_state *state,
                            const struct pd_piece *piece)
{
	const struct pd_edge *edge;

	if (!pd_has_literals(state))
		return false;
	edge = pd_find_edge(lines, state, piece);
	if (!edge)
		pd_state_break(state);
	else if (pd_edge_is(edge, piece))
		pd_state_set(state, &edge->next);
	else
		return false;
	return true;
}

/*
 * Takes a state that has transitions over a component shorter than a piece. Returns false, with the state
 * unchanged, if wildcards must see the component: scan.h does that.
 */
PD_INLINE bool pd_step_piece(const struct pd_lines *lines, struct pd_state *state,
                             const struct pd_piece *piece)
{
	const struct pd_transitions *transitions;

	if (pd_take_edge(lines, state, piece))
		return true;
	if (state->info & PD_INFO_ONLY_LITERALS) {
		pd_state_set(state, &(struct pd_state){0});
		return true;
	}
	transitions = pd_lines_at(lines, state->transitions);
	if (!transitions || transitions->wildcards)
		return false;
	pd_state_set(state, &transitions->otherwise);
	return true;
}

/* For a component that is none of the literal ones. `class` says which wildcards it matched; 0 is none. */
PD_INLINE void pd_take_class(const struct pd_lines *lines, struct pd_state *state, __u32 class)
{
	const struct pd_transitions *transitions = pd_lines_at(lines, state->transitions);
	const struct pd_states *classes;

	if (transitions && !class) {
		*state = transitions->otherwise;
		return;
	}
	classes = transitions && class != PD_NO_LINE
	                  ? pd_lines_at(lines, transitions->classes + (class - 1) / 4)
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

/* Sets the state to where a view starts in a file system. Returns whether any rule knows that one. */
PD_INLINE bool pd_start_view(const struct pd_lines *lines, const struct pd_spaces *spaces,
                             struct pd_state *state, struct pd_piece file_system)
{
	if (!spaces) {
		pd_state_break(state);
		return true;
	}
	state->transitions = spaces->file_systems;
	state->info = spaces->file_systems_info;
	if (pd_take_edge(lines, state, &file_system))
		return true;
	*state = (struct pd_state){0};
	return false;
}

#endif
