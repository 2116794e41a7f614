/* SPDX-License-Identifier: GPL-2.0-only */
/* From the rules that match an object to a verdict. */
#ifndef PADDOCK_MATCH_WEIGH_H
#define PADDOCK_MATCH_WEIGH_H

#include "bpf-lsm/match/scan.h"

/* A file's three views, and a peer with each of its boundaries. */
#define PD_MAX_OUTCOMES (PD_VIEWS + 1 + PD_MAX_STACKED)
/* On an outcome: its allows do not count, since the workload could have forged the name. */
#define PD_DENY_ONLY 0x80000000U

struct pd_match {
	__u32 outcome[PD_MAX_OUTCOMES];
	__u8 count;
	__u8 conditions;
	__u8 needs_allow; /* `default: allow` does not apply */
	__u8 failure;     /* an enum pd_reason that denies whatever the rules say, or 0 */
	__u32 unused;
};

struct pd_verdict {
	__u32 origin;
	__u32 audit_origin; /* 0 if no audit rule matches */
	__u8 allowed;
	__u8 reason;
	__u8 guard;
	__u8 unused;
};

PD_INLINE void pd_match_add(struct pd_match *match, __u32 outcome)
{
	__u64 count = match->count;

	if (!(outcome & ~PD_DENY_ONLY))
		return;
	PD_OPAQUE(count);
	if (count >= PD_MAX_OUTCOMES) {
		match->failure = PD_BY_UNREADABLE;
		return;
	}
	match->outcome[count] = outcome;
	match->count = count + 1;
}

/* `boundary` counts only with PD_PEER_BOUNDARY, and `port` only with PD_ACCEPT. */
PD_INLINE void pd_match_peer(pd_table table, struct pd_match *match, __u32 verb, __u32 type, __u64 boundary,
                             __u32 port)
{
	struct pd_key key = {{verb, type, boundary >> 32, (__u32)boundary, port}};

	pd_match_add(match, pd_find_key(table, PD_SPACE_PEER, &key));
}

/* The space that holds the rules for a key of this verb and kind. */
PD_INLINE __u32 pd_space_of(__u32 verb, __u32 kind)
{
	return pd_verb_space(verb) + (kind == PD_KIND_INET6 ? 1 : kind == PD_KIND_UNIX_ABSTRACT ? 2 : 0);
}

PD_INLINE bool pd_allows_by_default(__u32 flags, __u32 verb)
{
	if (flags & (PD_BLOCK_QUARANTINE | PD_BLOCK_PROBE))
		return false;
	return verb == PD_ACCEPT ? !(flags & PD_BLOCK_ACCEPT_LIST) : !!(flags & PD_BLOCK_DEFAULT_ALLOW);
}

/* A place in a list of entries. Past its end, the line is 0. */
struct pd_cursor {
	__u32 line;
	__u32 index;
};

/* Returns 1 with the next entry, 0 at the end of the list, or -1 if it cannot be read. */
PD_INLINE int pd_next_entry(pd_table table, struct pd_cursor *cursor, struct pd_entry *entry)
{
	const struct pd_outcome *outcome;
	__u64 index = cursor->index;

	if (!cursor->line)
		return 0;
	outcome = pd_line(table, cursor->line);
	PD_OPAQUE(index);
	if (!outcome || index >= PD_OUTCOME_ENTRIES)
		return -1;
	*entry = outcome->entry[index];
	cursor->index++;
	if (cursor->index == PD_OUTCOME_ENTRIES || !entry->rights)
		*cursor = (struct pd_cursor){.line = entry->rights ? outcome->more : 0};
	return entry->rights != 0;
}

struct pd_tally {
	struct pd_cursor cursor;
	__u32 guard_origin[16];
	__u32 allow_origin, deny_origin, audit_origin;
	__u16 guards, lifted;
	__u8 outcomes_begun, deny_only;
	__u8 allowed, denied, complete;
	__u8 unused[3];
};

struct pd_weighing {
	struct pd_tally tally;
	const struct pd_match *match;
	pd_table table;
	__u64 right;
};

PD_LOOP_BODY_CHANGING(pd_tally_entry, struct pd_weighing, weighing, &weighing->tally)
{
	const struct pd_match *match = weighing->match;
	struct pd_tally *tally = &weighing->tally;
	struct pd_entry entry;
	__u64 guard;
	int found;

	if (!tally->cursor.line) {
		__u64 next = tally->outcomes_begun++;

		PD_OPAQUE(next);
		if (next >= match->count || next >= PD_MAX_OUTCOMES) {
			tally->complete = true;
			return true;
		}
		tally->cursor.line = match->outcome[next] & ~PD_DENY_ONLY;
		tally->deny_only = match->outcome[next] >> 31;
	}
	found = pd_next_entry(weighing->table, &tally->cursor, &entry);
	if (found <= 0)
		return found < 0;
	if (!(entry.rights & weighing->right) || entry.conditions & ~match->conditions)
		return false;
	guard = entry.guard % 16;
	if (entry.effect == PD_DENY && !tally->denied) {
		tally->denied = true;
		tally->deny_origin = entry.origin;
	} else if (entry.effect == PD_GUARD && !(tally->guards >> guard & 1)) {
		tally->guards |= 1 << guard;
		tally->guard_origin[guard] = entry.origin;
	} else if (entry.effect == PD_AUDIT && !tally->audit_origin) {
		tally->audit_origin = entry.origin;
	} else if (entry.effect == PD_ALLOW && !tally->deny_only && !tally->allowed) {
		tally->allowed = true;
		tally->allow_origin = entry.origin;
	} else if (entry.effect == PD_LIFT) {
		tally->lifted |= 1 << guard;
	}
	return false;
}

/* A list has at most one entry for each effect, guard, set of conditions and right. */
#define PD_MAX_ENTRIES (1 << 16)

/* The number of the lowest bit set, of 16. */
PD_INLINE __u64 pd_lowest_bit(__u32 bits)
{
	__u32 lowest = bits & -bits;

	return pd_above(0, lowest & 0xff00) * 8 + pd_above(0, lowest & 0xf0f0) * 4 +
	       pd_above(0, lowest & 0xcccc) * 2 + pd_above(0, lowest & 0xaaaa);
}

/* A deny or a guard denies; otherwise an allow allows; otherwise the default decides. */
PD_INLINE struct pd_verdict pd_weigh(pd_table table, const struct pd_match *match, __u32 verb, __u32 right)
{
	struct pd_weighing weighing = {.match = match, .table = table, .right = right};
	const struct pd_tally *tally = &weighing.tally;
	struct pd_verdict verdict = {.reason = PD_BY_RULE};
	const struct pd_block *block;
	__u32 guards;

	if (match->failure)
		return (struct pd_verdict){.reason = match->failure};
	PD_LOOP(PD_MAX_OUTCOMES * PD_MAX_ENTRIES, pd_tally_entry, &weighing);
	block = pd_line(table, PD_LINE_BLOCK);
	if (!block || !tally->complete)
		return (struct pd_verdict){.reason = PD_BY_UNREADABLE};

	verdict.audit_origin = tally->audit_origin;
	guards = tally->guards & ~tally->lifted;
	if (tally->denied) {
		verdict.origin = tally->deny_origin;
	} else if (guards) {
		__u64 guard = pd_lowest_bit(guards);

		verdict.reason = PD_BY_GUARD;
		verdict.guard = guard;
		verdict.origin = tally->guard_origin[guard];
	} else if (tally->allowed) {
		verdict.allowed = true;
		verdict.origin = tally->allow_origin;
	} else {
		verdict.reason = PD_BY_DEFAULT;
		verdict.allowed = !match->needs_allow && pd_allows_by_default(block->flags, verb);
	}
	return verdict;
}

#endif
