/* SPDX-License-Identifier: GPL-2.0-only */
/* The automata over numbers: the words of a key, or the bytes of a component. */
#ifndef PADDOCK_MATCH_NUMBERS_H
#define PADDOCK_MATCH_NUMBERS_H

#include "bpf-lsm/match/platform.h"

#define PD_STEP_BROKEN (PD_STEP_FINAL | PD_NO_LINE)

struct pd_key {
	__u32 word[PD_KEY_WORDS];
};

PD_INLINE __u32 pd_span_of(const struct pd_spread *spread, __u32 symbol)
{
	__u32 span = symbol < spread->low ? 0 : (symbol - spread->low) >> (spread->shift & 31);

	return span < spread->last ? span : spread->last;
}

PD_INLINE __u32 pd_row_next(const struct pd_row *row, __u32 symbol)
{
	const struct pd_spread *spread = (const void *)row;

	if (row->result & PD_ROW_IS_SPREAD)
		return PD_STEP_INNER | (spread->rows + pd_span_of(spread, symbol));
	if (symbol <= row->pivot[3]) {
		if (symbol <= row->pivot[1])
			return symbol <= row->pivot[0] ? row->next[0] : row->next[1];
		return symbol <= row->pivot[2] ? row->next[2] : row->next[3];
	}
	if (symbol <= row->pivot[5])
		return symbol <= row->pivot[4] ? row->next[4] : row->next[5];
	return symbol <= row->pivot[6] ? row->next[6] : row->next[7];
}

PD_INLINE __u32 pd_further_space_start(const struct pd_lines *lines, __u32 further)
{
	const struct pd_block *block = pd_lines_at(lines, PD_LINE_BLOCK);
	const struct pd_more_spaces *spaces;

	if (!block || further >= PD_MAX_SPACES - PD_FIRST_SPACES)
		return PD_STEP_BROKEN;
	if (!block->more_spaces)
		return PD_STEP_FINAL;
	spaces = pd_lines_at(lines, block->more_spaces + further / PD_SPACES_A_LINE);
	return spaces ? spaces->first[further % PD_SPACES_A_LINE] ?: PD_STEP_FINAL : PD_STEP_BROKEN;
}

/* The first step of a space's automaton. */
PD_INLINE __u32 pd_space_start_in(const struct pd_lines *lines, __u64 space)
{
	const struct pd_spaces *spaces;

	if (space >= PD_FIRST_SPACES)
		return pd_further_space_start(lines, space - PD_FIRST_SPACES);
	spaces = pd_lines_at(lines, PD_LINE_SPACES);
	PD_CLAMP(space, PD_FIRST_SPACES - 1);
	return spaces ? spaces->first[space] : PD_STEP_BROKEN;
}

PD_INLINE __u32 pd_space_start(pd_table table, __u64 space)
{
	struct pd_lines lines;

	return pd_lines_open(&lines, table) ? pd_space_start_in(&lines, space) : PD_STEP_BROKEN;
}

/* Whatever is not final was cut short. */
PD_INLINE __u32 pd_step_result(__u32 step)
{
	return step & PD_STEP_FINAL ? step & PD_STEP_VALUE : PD_NO_LINE;
}

struct pd_lookup {
	struct {
		__u32 step;
		__u32 position;
	} at;
	struct pd_lines lines;
	const struct pd_key *key;
};

PD_LOOP_BODY_CHANGING(pd_look_up_word, struct pd_lookup, lookup, &lookup->at)
{
	const struct pd_row *row = pd_lines_at(&lookup->lines, lookup->at.step & PD_STEP_VALUE);
	__u64 position = lookup->at.position;

	PD_CLAMP(position, PD_KEY_WORDS - 1);
	lookup->at.step = row ? pd_row_next(row, lookup->key->word[position]) : PD_STEP_BROKEN;
	lookup->at.position += !(lookup->at.step & PD_STEP_INNER);
	return !!(lookup->at.step & PD_STEP_FINAL);
}

/* In place of a space: the automaton that has this first step. */
#define PD_FROM_STEP(step) (1ULL << 32 | (step))

/* Every pattern in a space of keys ends with the key, so its last step is final. */
PD_FUNCTION __u32 pd_find_key(pd_table table, __u64 space, const struct pd_key *key)
{
	struct pd_lookup lookup = {.key = key};

	if (!key || !pd_lines_open(&lookup.lines, table))
		return PD_NO_LINE;
	lookup.at.step = space >> 32 ? (__u32)space : pd_space_start_in(&lookup.lines, space);
	if (!(lookup.at.step & PD_STEP_FINAL)) {
		PD_LOOP(PD_KEY_WORDS * PD_MAX_ROW_LEVELS, pd_look_up_word, &lookup);
	}
	return pd_step_result(lookup.at.step);
}

#endif
