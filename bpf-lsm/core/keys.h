/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks objects that are numbers or short names: addresses, devices, capabilities, abstract sockets. */
#ifndef PADDOCK_CORE_KEYS_H
#define PADDOCK_CORE_KEYS_H

#include "bpf-lsm/core/verdict.h"

PD_INLINE __u32 pd_key_outcome(const struct pd_check *check)
{
	return pd_find_key(pd_instance_table(&check->subject), pd_space_of(check->verb, check->kind),
	                   &check->key);
}

PD_INLINE int pd_match_key(struct pd_check *check)
{
	__u32 outcome = pd_key_outcome(check);

	pd_match_begin(check);
	check->match.outcome[0] = outcome;
	check->match.count = 1;
	return true;
}

#define PD_FAST_ROWS 8

/* As pd_find_key(), without a call for each row. PD_NO_LINE if the key needs more rows. */
PD_INLINE __u32 pd_find_key_fast(const struct pd_lines *lines, __u32 step, const struct pd_key *key)
{
	__u64 position = 0;

	PD_ROLLED
	for (int rows = 0; !(step & PD_STEP_FINAL); rows++) {
		const struct pd_row *row = pd_lines_at(lines, step & PD_STEP_VALUE);

		if (!row || rows == PD_FAST_ROWS)
			return PD_NO_LINE;
		PD_CHECKED_HERE(position);
		if (position >= PD_KEY_WORDS)
			return PD_NO_LINE;
		/* So that the eight ways out of a row count as one path. */
		step = pd_unknown(pd_row_next(row, key->word[position]));
		position += !(step & PD_STEP_INNER);
	}
	return step & PD_STEP_VALUE;
}

/* The common case, with one instance and a rule that plainly allows. Like fast_path.h, it never denies. */
PD_FUNCTION int pd_key_fast_path(const struct pd_check *check, __u64 space)
{
	const struct pd_outcome *outcome;
	const struct pd_spaces *spaces;
	const struct pd_block *block;
	struct pd_lines lines;
	__u32 line;

	if (!check || check->count != 1 ||
	    !(block = pd_lines_open(&lines, pd_instance_table(&check->subject))))
		return false;
	spaces = pd_lines_at(&lines, PD_LINE_SPACES);
	PD_CHECKED_HERE(space);
	if (!spaces || space >= PD_FIRST_SPACES)
		return false;
	lines = pd_lines_from(&lines, spaces->first[space]);
	line = pd_find_key_fast(&lines, spaces->first[space], &check->key);
	if (line) {
		outcome = pd_lines_at(&lines, line);
		if (!outcome || outcome->summary.doubtful & check->right)
			return false;
		if (outcome->summary.allowed & check->right)
			return true;
	}
	return !!(block->flags & PD_BLOCK_DEFAULT_ALLOW);
}

PD_FUNCTION int pd_match_abstract(struct pd_check *check)
{
	pd_table table;

	if (!check)
		return true;
	table = pd_instance_table(&check->subject);
	pd_match_begin(check);
	pd_match_add(&check->match,
	             pd_find_bytes(table, pd_space_start(table, pd_space_of(check->verb, check->kind)),
	                           check->abstract_name, check->abstract_length));
	return true;
}

PD_INLINE bool pd_denies_key(struct pd_check *check, enum pd_path_choice choice)
{
	if (choice == PD_TRY_FAST_PATH && pd_key_fast_path(check, pd_space_of(check->verb, check->kind)))
		return pd_is_denied(check);
	return pd_denies(check, pd_match_key);
}

PD_INLINE void pd_set_number(struct pd_check *check, enum pd_verb verb, __u32 number)
{
	pd_set_verb(check, verb, PD_KIND_NUMBER);
	check->key = (struct pd_key){{number}};
}

PD_INLINE bool pd_denies_number(struct pd_check *check, enum pd_verb verb, __u32 number)
{
	pd_set_number(check, verb, number);
	return pd_denies_key(check, PD_FULL_PATH);
}

/* `number` is in the kernel's own encoding. */
PD_INLINE void pd_set_device(struct pd_check *check, __u32 mode, __u32 number, enum pd_right right)
{
	pd_set_verb(check, PD_DEVICE, PD_KIND_DEVICE);
	check->right = right;
	check->key = (struct pd_key){{(mode & K_S_IFMT) == K_S_IFBLK ? PD_BLOCK : PD_CHAR,
	                              number >> K_MINORBITS, number & ((1U << K_MINORBITS) - 1)}};
}

PD_INLINE bool pd_denies_device(struct pd_check *check, __u32 mode, __u32 number, enum pd_right right,
                                enum pd_path_choice choice)
{
	pd_set_device(check, mode, number, right);
	return pd_denies_key(check, choice);
}

#endif
