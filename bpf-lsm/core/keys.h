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

PD_FUNCTION int pd_judge_key(struct pd_check *check)
{
	const struct pd_outcome *outcome;
	__u32 line;

	if (!check)
		return true;
	line = pd_key_outcome(check);
	outcome = line ? pd_line(pd_instance_table(&check->subject), line) : NULL;
	if (outcome && outcome->summary.allowed & ~outcome->summary.doubtful & check->right &&
	    check->count <= PD_MAX_STACKED)
		return false;
	pd_match_begin(check);
	pd_match_add(&check->match, line);
	return true;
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

PD_INLINE bool pd_denies_key(struct pd_check *check)
{
	return pd_denies(check, pd_judge_key);
}

PD_INLINE bool pd_denies_number(struct pd_check *check, enum pd_verb verb, __u32 number)
{
	pd_ask(check, verb, PD_KIND_NUMBER);
	check->key = (struct pd_key){{number}};
	return pd_denies_key(check);
}

/* `number` is in the kernel's own encoding. */
PD_INLINE bool pd_denies_device(struct pd_check *check, __u32 mode, __u32 number, enum pd_right right)
{
	pd_ask(check, PD_DEVICE, PD_KIND_DEVICE);
	check->right = right;
	check->key = (struct pd_key){{(mode & K_S_IFMT) == K_S_IFBLK ? PD_BLOCK : PD_CHAR,
	                              number >> K_MINORBITS, number & ((1U << K_MINORBITS) - 1)}};
	return pd_denies_key(check);
}

PD_INLINE int pd_check_interface(enum pd_interface interface)
{
	struct pd_check check;

	return pd_result(pd_begin(&check) && pd_denies_number(&check, PD_KERNEL, interface), K_EPERM);
}

#endif
