/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs an automaton over a component, some bytes or a key, a little at a time. A loop that has other work can
 * take these steps among its own, which needs less stack than a loop within it would.
 */
#ifndef PADDOCK_MATCH_SCAN_H
#define PADDOCK_MATCH_SCAN_H

#include "bpf-lsm/match/components.h"

#define PD_MAX_SCAN 4096
#define PD_MAX_SCAN_TURNS (PD_MAX_PIECES + PD_MAX_ROW_LEVELS * PD_MAX_SCAN)
/* In place of a length. The kernel's texts are aligned, so reading them by words never leaves their page. */
#define PD_UNTIL_NUL 0xffff
#define PD_WHOLE_KEY 0xfffe

/* On a step, whose line is then the state's transitions: the component's pieces are still being tried as
 * literal ones. */
#define PD_STEP_PIECES 0x20000000U
/* In place of a class: the component was a literal one. */
#define PD_LITERAL (PD_NO_LINE - 1)

struct pd_scan {
	struct pd_state state; /* only for components */
	/* The rest means nothing between two scans. */
	__u32 step;
	__u16 position, length;
	__u64 bytes;
	union {
		struct pd_key key;
		__u8 buffer[8];
		struct {
			struct pd_piece piece;
			__u64 room_for_nul;
		};
	};
};

/* The next piece of a component. If no edge has it, the wildcards get the component from its start. */
PD_INLINE void pd_scan_piece(const struct pd_lines *lines, struct pd_scan *scan)
{
	__u64 left = scan->length - scan->position;
	const struct pd_transitions *transitions;

	PD_CLAMP(left, PD_PIECE);
	scan->piece = (struct pd_piece){0};
	if (pd_has_literals(&scan->state) &&
	    !pd_copy_piece(&scan->piece, left, scan->bytes + scan->position)) {
		scan->step = PD_STEP_BROKEN;
	} else if (pd_take_edge(lines, &scan->state, &scan->piece)) {
		scan->position += PD_PIECE;
		if (scan->state.outcome != PD_INSIDE_COMPONENT)
			scan->step = PD_STEP_FINAL | PD_LITERAL;
	} else {
		scan->position = 0;
		scan->state.transitions = scan->step & ~PD_STEP_PIECES;
		transitions = pd_lines_at(lines, scan->state.transitions);
		if (transitions)
			scan->step = transitions->wildcards ?: PD_STEP_FINAL;
		else
			scan->step = PD_STEP_BROKEN;
	}
}

enum {
	PD_END_OF_INPUT = -1,
	PD_INPUT_UNREADABLE = -2,
};

PD_INLINE __s64 pd_next_symbol(struct pd_scan *scan)
{
	__u64 position = scan->position, left = scan->length - position;
	__u8 byte;

	if (scan->length == PD_WHOLE_KEY) {
		PD_CHECKED_HERE(position);
		return position < PD_KEY_WORDS ? (__s64)scan->key.word[position] : PD_END_OF_INPUT;
	}
	if (!left)
		return PD_END_OF_INPUT;
	if (position % sizeof(scan->buffer) == 0) {
		PD_CLAMP(left, sizeof(scan->buffer));
		if (pd_copy(scan->buffer, left, scan->bytes + position))
			return PD_INPUT_UNREADABLE;
	}
	byte = scan->buffer[scan->position % sizeof(scan->buffer)];
	return byte || scan->length != PD_UNTIL_NUL ? byte : PD_END_OF_INPUT;
}

PD_INLINE void pd_scan_symbol(const struct pd_lines *lines, struct pd_scan *scan)
{
	__s64 symbol = pd_next_symbol(scan);
	const struct pd_row *row = pd_lines_at(lines, scan->step & PD_STEP_VALUE);

	if (!row || symbol == PD_INPUT_UNREADABLE)
		scan->step = PD_STEP_BROKEN;
	else if (symbol == PD_END_OF_INPUT)
		scan->step = PD_STEP_FINAL | row->result;
	else
		scan->step = pd_row_next(row, symbol);
	scan->position += !(scan->step & PD_STEP_INNER);
}

/* Returns whether the scan has more to do. */
PD_INLINE bool pd_advance_scan(const struct pd_lines *lines, struct pd_scan *scan)
{
	if (scan->step & PD_STEP_FINAL)
		return false;
	if (scan->step & PD_STEP_PIECES)
		pd_scan_piece(lines, scan);
	else
		pd_scan_symbol(lines, scan);
	PD_SAVE_STACK();
	return !(scan->step & PD_STEP_FINAL);
}

/* Begins to take the state over the component in `bytes`. */
PD_INLINE void pd_begin_component(struct pd_scan *scan, __u32 length)
{
	scan->step = scan->state.transitions ? PD_STEP_PIECES | scan->state.transitions
	                                     : PD_STEP_FINAL | PD_LITERAL;
	scan->position = 0;
	scan->length = length;
}

PD_INLINE void pd_end_component(const struct pd_lines *lines, struct pd_scan *scan)
{
	if (scan->step != (PD_STEP_FINAL | PD_LITERAL))
		pd_take_class(lines, &scan->state, pd_step_result(scan->step));
}

PD_INLINE void pd_begin_key(struct pd_scan *scan, __u32 step, struct pd_key key)
{
	scan->step = step;
	scan->position = 0;
	scan->length = PD_WHOLE_KEY;
	scan->key = key;
}

/* A scan that has a loop to itself. */
struct pd_scanning {
	struct pd_scan scan;
	struct pd_lines lines;
};

PD_LOOP_BODY_CHANGING(pd_byte_turn, struct pd_scanning, scanning, &scanning->scan)
{
	if (scanning->scan.step & PD_STEP_FINAL)
		return true;
	pd_scan_symbol(&scanning->lines, &scanning->scan);
	return false;
}

PD_INLINE __u32 pd_find_bytes(pd_table table, __u32 step, __u64 bytes, __u32 length)
{
	struct pd_scanning scanning = {.scan = {.step = step, .bytes = bytes, .length = length}};

	if (length > PD_MAX_SCAN || !pd_lines_open(&scanning.lines, table))
		return PD_NO_LINE;
	PD_LOOP(PD_MAX_SCAN_TURNS, pd_byte_turn, &scanning);
	return pd_step_result(scanning.scan.step);
}

PD_LOOP_BODY_CHANGING(pd_component_turn, struct pd_scanning, scanning, &scanning->scan)
{
	if (pd_advance_scan(&scanning->lines, &scanning->scan))
		return false;
	pd_end_component(&scanning->lines, &scanning->scan);
	return true;
}

/* `length` may be PD_UNTIL_NUL. */
PD_INLINE void pd_scan_component(pd_table table, struct pd_state *state, __u64 component, __u32 length)
{
	struct pd_scanning scanning = {.scan = {.state = *state, .bytes = component}};

	if (pd_lines_open(&scanning.lines, table)) {
		pd_begin_component(&scanning.scan, length);
		PD_LOOP(PD_MAX_SCAN_TURNS, pd_component_turn, &scanning);
	}
	*state = scanning.scan.state;
	if (!(scanning.scan.step & PD_STEP_FINAL))
		pd_state_break(state);
}

PD_INLINE void pd_step_component(pd_table table, struct pd_state *state, __u64 component, __u32 length)
{
	if (length > PD_MAX_SCAN)
		pd_state_break(state);
	pd_scan_component(table, state, component, length);
}

#endif
