/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the automata over numbers: the words of a key, or the bytes of a name. */
#ifndef PADDOCK_MATCH_NUMBERS_H
#define PADDOCK_MATCH_NUMBERS_H

#include "bpf-lsm/match/platform.h"

#define PD_STEP_BROKEN (PD_STEP_FINAL | PD_NO_LINE)
#define PD_MAX_SCAN 4096

struct pd_key {
	__u32 word[PD_KEY_WORDS];
};

/* 1 if the value lies above the limit. Without a branch, the verifier has one path to follow. */
PD_INLINE __u64 pd_above(__u64 limit, __u64 value)
{
	__u64 difference = limit - value;

	PD_OPAQUE(difference);
	difference >>= 63;
	PD_OPAQUE(difference);
	return difference;
}

PD_INLINE __u32 pd_row_next(const struct pd_row *row, __u32 symbol)
{
	if (symbol <= row->pivot[3]) {
		if (symbol <= row->pivot[1])
			return symbol <= row->pivot[0] ? row->next[0] : row->next[1];
		return symbol <= row->pivot[2] ? row->next[2] : row->next[3];
	}
	if (symbol <= row->pivot[5])
		return symbol <= row->pivot[4] ? row->next[4] : row->next[5];
	return symbol <= row->pivot[6] ? row->next[6] : row->next[7];
}

PD_INLINE __u32 pd_row_pick(pd_table table, __u32 step, __u32 symbol)
{
	const struct pd_row *row = pd_line(table, step & PD_STEP_VALUE);

	return row ? pd_row_next(row, symbol) : PD_STEP_BROKEN;
}

PD_INLINE __u32 pd_step_result(pd_table table, __u32 step)
{
	const struct pd_row *row;

	if (step & PD_STEP_FINAL)
		return step & PD_STEP_VALUE;
	row = pd_line(table, step & PD_STEP_VALUE);
	return row ? row->result : PD_NO_LINE;
}

PD_INLINE __u32 pd_space_start(pd_table table, __u64 space)
{
	const struct pd_spaces *spaces = pd_line(table, PD_LINE_SPACES);

	PD_OPAQUE(space);
	return spaces && space < PD_SPACES ? spaces->first[space] : PD_STEP_BROKEN;
}

struct pd_lookup {
	pd_table table;
	__u32 step;
	__u32 position;
	struct pd_key key;
};

PD_LOOP_BODY(pd_look_up_word, struct pd_lookup, lookup)
{
	__u64 position = lookup->position;

	PD_CLAMP(position, PD_KEY_WORDS - 1);
	lookup->step = pd_row_pick(lookup->table, lookup->step, lookup->key.word[position]);
	lookup->position += !(lookup->step & PD_STEP_INNER);
	return lookup->step >> 31;
}

/* Every pattern in a space of keys ends with the key, so its last step is final. */
PD_INLINE __u32 pd_look_up(struct pd_lookup *lookup, __u32 space)
{
	lookup->step = pd_space_start(lookup->table, space);
	if (!(lookup->step & PD_STEP_FINAL)) {
		PD_LOOP(PD_KEY_WORDS * PD_MAX_ROW_LEVELS, pd_look_up_word, lookup);
	}
	return lookup->step & PD_STEP_FINAL ? lookup->step & PD_STEP_VALUE : PD_NO_LINE;
}

PD_FUNCTION __u32 pd_find_key(pd_table table, __u32 space, const struct pd_key *key)
{
	return key ? pd_look_up(&(struct pd_lookup){.table = table, .key = *key}, space) : PD_NO_LINE;
}

/* For short keys, where the caller has no stack to spare. */
PD_FUNCTION __u32 pd_find_words(pd_table table, __u32 space, __u32 first, __u32 second, __u32 third)
{
	return pd_look_up(&(struct pd_lookup){.table = table, .key = {{first, second, third}}}, space);
}

struct pd_scan {
	pd_table table;
	__u64 bytes;
	__u32 step;
	__u16 length, position;
	__u8 buffer[8];
};

PD_LOOP_BODY(pd_scan_byte, struct pd_scan, scan)
{
	__u64 offset = scan->position % sizeof(scan->buffer);

	if (scan->position >= scan->length || scan->step & PD_STEP_FINAL)
		return true;
	if (!offset) {
		__u64 length = scan->length - scan->position;

		PD_CLAMP(length, sizeof(scan->buffer));
		if (pd_copy(scan->buffer, length, scan->bytes + scan->position)) {
			scan->step = PD_STEP_BROKEN;
			return true;
		}
	}
	scan->step = pd_row_pick(scan->table, scan->step, scan->buffer[offset]);
	scan->position += !(scan->step & PD_STEP_INNER);
	return false;
}

PD_INLINE __u32 pd_find_bytes(pd_table table, __u32 step, __u64 bytes, __u32 length)
{
	struct pd_scan scan = {.table = table, .bytes = bytes, .step = step, .length = length};

	if (length > PD_MAX_SCAN)
		return PD_NO_LINE;
	/* A row of bytes has at most three levels. */
	PD_LOOP(3 * PD_MAX_SCAN + 1, pd_scan_byte, &scan);
	return pd_step_result(scan.table, scan.step);
}

#endif
