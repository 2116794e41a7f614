/* SPDX-License-Identifier: GPL-2.0-only */
/* Judges objects that are numbers or short names: addresses, devices, capabilities, abstract sockets. */
#ifndef PADDOCK_CORE_KEYS_H
#define PADDOCK_CORE_KEYS_H

#include "bpf-lsm/core/verdict.h"

PD_INLINE __u32 pd_key_outcome(const struct pd_check *check)
{
	return pd_find_key(pd_instance_table(&check->subject), pd_space_of(check->verb, check->kind),
	                   &check->key);
}

PD_INLINE int pd_judge_key(struct pd_check *check)
{
	__u32 outcome = pd_key_outcome(check);

	pd_match_begin(check);
	check->match.outcome[0] = outcome;
	check->match.count = 1;
	return true;
}

#define PD_FAST_ROWS 8

/* As pd_find_key(), by a loop that is dear to verify and cheap to run. PD_NO_LINE if the key needs more rows.
 */
PD_INLINE __u32 pd_find_key_soon(void *image, __u32 block, __u32 step, const struct pd_key *key)
{
	__u64 position = 0;

	PD_ROLLED
	for (int rows = 0; !(step & PD_STEP_FINAL); rows++) {
		const struct pd_row *row = pd_element(image, block + (step & PD_STEP_VALUE));

		if (!row || rows == PD_FAST_ROWS)
			return PD_NO_LINE;
		PD_OPAQUE(position);
		if (position >= PD_KEY_WORDS)
			return PD_NO_LINE;
		step = pd_unknown(pd_row_next(row, key->word[position]));
		position += ~step >> 30 & 1;
	}
	return step & PD_STEP_VALUE;
}

_Static_assert(PD_STEP_INNER == 1U << 30, "pd_find_key_soon() shifts it down");

/* The common case, with one instance and a rule that plainly allows. Like shortcut.h, it never denies. */
PD_FUNCTION int pd_key_plainly_allowed(const struct pd_check *check, __u64 space)
{
	const struct pd_outcome *outcome;
	const struct pd_spaces *spaces;
	__u32 block, line;
	void *image;

	if (!check || check->count != 1)
		return false;
	block = PD_INSTANCE_BLOCK(check->subject.instance);
	image = pd_element(&tables, check->subject.generation & 1);
	spaces = image ? pd_element(image, block + PD_LINE_SPACES) : NULL;
	PD_OPAQUE(space);
	if (!spaces || space >= PD_FIRST_SPACES)
		return false;
	line = pd_find_key_soon(image, block, spaces->first[space], &check->key);
	if (line) {
		outcome = pd_element(image, block + line);
		if (!outcome || outcome->summary.doubtful & check->right)
			return false;
		if (outcome->summary.allowed & check->right)
			return true;
	}
	return pd_block_flags(check) & PD_BLOCK_DEFAULT_ALLOW;
}

PD_FUNCTION int pd_judge_abstract(struct pd_check *check)
{
	pd_table table;

	if (!check)
		return true;
	table = pd_instance_table(&check->subject);
	pd_match_begin(check);
	pd_match_add(&check->match,
	             pd_find_bytes(table, pd_space_start(table, pd_space_of(check->verb, check->kind)),
	                           check->bytes, check->length));
	return true;
}

PD_INLINE bool pd_denies_key(struct pd_check *check, bool often)
{
	if (often && pd_key_plainly_allowed(check, pd_space_of(check->verb, check->kind)))
		return check->denied;
	return pd_denies(check, pd_judge_key);
}

PD_INLINE void pd_ask_number(struct pd_check *check, enum pd_verb verb, __u32 number)
{
	pd_ask(check, verb, PD_KIND_NUMBER);
	check->key = (struct pd_key){{number}};
}

PD_INLINE bool pd_denies_number(struct pd_check *check, enum pd_verb verb, __u32 number)
{
	pd_ask_number(check, verb, number);
	return pd_denies_key(check, false);
}

/* `number` is in the kernel's own encoding. */
PD_INLINE bool pd_denies_device(struct pd_check *check, __u32 mode, __u32 number, enum pd_right right,
                                bool often)
{
	pd_ask(check, PD_DEVICE, PD_KIND_DEVICE);
	check->right = right;
	check->key = (struct pd_key){{(mode & K_S_IFMT) == K_S_IFBLK ? PD_BLOCK : PD_CHAR,
	                              number >> K_MINORBITS, number & ((1U << K_MINORBITS) - 1)}};
	return pd_denies_key(check, often);
}

PD_INLINE int pd_check_interface(enum pd_interface interface)
{
	struct pd_check check;

	return pd_result(pd_begin(&check) && pd_denies_number(&check, PD_KERNEL, interface), K_EPERM);
}

#endif
