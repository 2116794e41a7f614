/* SPDX-License-Identifier: GPL-2.0-only */
/* From the rules that match an object to a verdict. */
#ifndef PADDOCK_MATCH_EVALUATE_H
#define PADDOCK_MATCH_EVALUATE_H

#include "bpf-lsm/match/scan.h"

/* A file's three views, and a peer with each of its boundaries. */
#define PD_MAX_OUTCOMES (PD_VIEWS + 1 + PD_MAX_STACKED)
/* On an outcome: its allows and `quiet` rules do not count, since the workload could have forged the name. */
#define PD_DENY_ONLY 0x80000000U

struct pd_match {
	union {
		__u32 outcome[PD_MAX_OUTCOMES];
		/* The stack has no other room for this, and a file has few outcomes. */
		struct {
			__u32 of_a_file[PD_MAX_OUTCOMES - 2];
			__u64 outside_mount; /* for the log, if `named_outside`: see core/outside_names.h */
		};
	};
	__u8 count;
	__u8 conditions;
	__u8 needs_allow; /* `default: allow` does not apply */
	__u8 failure;     /* an enum pd_reason that denies whatever the rules say, or 0 */
	__u8 no_image;    /* the root has no way to tell PD_IF_IMAGE */
	__u8 is_own;      /* to a user namespace that the instance made: only a `deny` keeps it from that */
	__u8 named_outside;
	__u8 unused;
};

struct pd_verdict {
	__u32 origin;
	__u32 audit_origin; /* 0 if no audit rule matches */
	__u8 allowed;
	__u8 reason;
	__u8 guard;
	__u8 quiet;   /* a `quiet` rule matches */
	__u8 running; /* as in struct pd_domain */
	__u8 entered; /* the program that executing the file enters, or 0 */
	__u8 logged;  /* enum pd_logged, once it is enforced */
	__u8 unused;
};

/* Whether a file on a workload's own file system gives this right with no rule. */
PD_INLINE bool pd_is_free_on_own_file(__u32 right)
{
	return !(right & (PD_MAY_LOAD | PD_MAY_EXECUTE | PD_MAY_CONNECT));
}

PD_INLINE void pd_match_add(struct pd_match *match, __u32 outcome)
{
	__u64 count = match->count;

	if (!(outcome & ~PD_DENY_ONLY))
		return;
	PD_CHECKED_HERE(count);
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
PD_INLINE int pd_next_entry(const struct pd_lines *lines, struct pd_cursor *cursor, struct pd_entry *entry)
{
	const struct pd_outcome *outcome;
	__u64 index = cursor->index;
	bool found;

	if (!cursor->line)
		return 0;
	outcome = pd_lines_at(lines, cursor->line);
	PD_CHECKED_HERE(index);
	if (!outcome || index >= PD_OUTCOME_ENTRIES)
		return -1;
	*entry = outcome->entry[index];
	found = pd_entry_rights(entry);
	cursor->index++;
	if (found && index == PD_OUTCOME_ENTRIES - 1)
		*cursor = (struct pd_cursor){.line = outcome->more};
	else if (!found || !pd_entry_rights(&outcome->entry[index + 1]))
		*cursor = (struct pd_cursor){0};
	return found;
}

/* The programs of one boundary that a task has entered. All zeroes is none. */
struct pd_domain {
	__u64 denying; /* a bit for each slot */
	__u32 waived;  /* by the one that it is running */
	__u32 running; /* that one's number */
};

/* The higher beats the lower. A guard then beats whichever allow has won. */
enum pd_rank {
	PD_NO_RULE,
	PD_BOUNDARY_ALLOWS,
	PD_BOUNDARY_DENIES,
	PD_PROGRAM_ALLOWS,
	PD_PROGRAM_DENIES,
};

/* What the entries seen so far come to. Of each effect, the first entry is the one that the log names. */
struct pd_tally {
	struct pd_cursor cursor;
	__u64 denying;
	__u32 rule_origin, audit_origin, guard_origin;
	__u32 lifted; /* a set of guards */
	__u8 guard;   /* the lowest that denies, if `guarded` */
	__u8 outcomes_begun;
	__u8 rank, running, entered;
	__u8 deny_only, guarded;
	__u8 quiet : 1, complete : 1, needs_allow : 1, wants_image : 1;
};

PD_INLINE bool pd_is_lifted(const struct pd_tally *tally, __u32 guard)
{
	return tally->lifted >> guard % PD_MAX_GUARDS & 1;
}

PD_INLINE bool pd_has_entered(const struct pd_tally *tally, __u32 program)
{
	return tally->denying >> (program - 1) % PD_PROGRAM_SLOTS & 1;
}

PD_INLINE __u32 pd_rank_of(const struct pd_tally *tally, const struct pd_entry *entry)
{
	switch (entry->effect) {
	case PD_ALLOW:
		return tally->deny_only ? PD_NO_RULE : PD_BOUNDARY_ALLOWS;
	case PD_DENY:
		return PD_BOUNDARY_DENIES;
	case PD_PROGRAM_ALLOW:
		return tally->deny_only || entry->guard != tally->running ? PD_NO_RULE : PD_PROGRAM_ALLOWS;
	case PD_PROGRAM_DENY:
		return pd_has_entered(tally, entry->guard) ? PD_PROGRAM_DENIES : PD_NO_RULE;
	default:
		return PD_NO_RULE;
	}
}

PD_INLINE void pd_tally_entry(struct pd_tally *tally, const struct pd_entry *entry)
{
	__u32 rank = pd_rank_of(tally, entry);

	if (rank > tally->rank) {
		tally->rank = rank;
		tally->rule_origin = entry->origin;
	} else if (entry->effect == PD_GUARD && !pd_is_lifted(tally, entry->guard) &&
	           (!tally->guarded || entry->guard < tally->guard)) {
		tally->guarded = true;
		tally->guard = entry->guard;
		tally->guard_origin = entry->origin;
	} else if (entry->effect == PD_AUDIT && !tally->audit_origin &&
	           (!entry->guard || pd_has_entered(tally, entry->guard))) {
		tally->audit_origin = entry->origin;
	} else if (entry->effect == PD_QUIET && !tally->deny_only) {
		tally->quiet = true;
	} else if (entry->effect == PD_LIFT ||
	           (entry->effect == PD_PROGRAM_LIFT && entry->origin == tally->running)) {
		tally->lifted |= 1U << entry->guard % PD_MAX_GUARDS;
	} else if (entry->effect == PD_NEEDS_ALLOW) {
		tally->needs_allow = true;
	} else if (entry->effect == PD_PROGRAM && !tally->deny_only) {
		tally->entered = entry->guard;
	}
}

/*
 * After the last entry. If the guard that was chosen has since been lifted, the entries are read once more,
 * now with every waiver known. An origin for each guard would spare that, but the stack has no room for them.
 * Returns whether the tally is complete.
 */
PD_INLINE bool pd_end_round(struct pd_tally *tally)
{
	if (tally->guarded && pd_is_lifted(tally, tally->guard)) {
		tally->guarded = false;
		tally->outcomes_begun = 0;
		return false;
	}
	tally->complete = true;
	return true;
}

struct pd_evaluation {
	struct pd_tally tally;
	const struct pd_match *match;
	struct pd_lines lines;
	__u64 right;
};

PD_LOOP_BODY_CHANGING(pd_evaluation_turn, struct pd_evaluation, evaluation, &evaluation->tally)
{
	const struct pd_match *match = evaluation->match;
	struct pd_tally *tally = &evaluation->tally;
	struct pd_entry entry;
	int found;

	if (!tally->cursor.line) {
		__u64 next = tally->outcomes_begun++;

		PD_CHECKED_HERE(next);
		if (next >= match->count || next >= PD_MAX_OUTCOMES)
			return pd_end_round(tally);
		tally->cursor.line = match->outcome[next] & ~PD_DENY_ONLY;
		tally->deny_only = !!(match->outcome[next] & PD_DENY_ONLY);
	}
	found = pd_next_entry(&evaluation->lines, &tally->cursor, &entry);
	if (found <= 0 || !(pd_entry_rights(&entry) & evaluation->right))
		return found < 0;
	tally->wants_image |= !!(entry.conditions & PD_IF_IMAGE);
	if (!(entry.conditions & ~match->conditions))
		pd_tally_entry(tally, &entry);
	return false;
}

/* A list has at most one entry for each effect, guard, set of conditions and right. */
#define PD_MAX_ENTRIES (1 << 18)
#define PD_MAX_EVALUATION_TURNS (2 * PD_MAX_OUTCOMES * PD_MAX_ENTRIES)

/* A deny or a guard denies; otherwise an allow allows; otherwise the default decides. */
PD_INLINE struct pd_verdict pd_evaluate_match(pd_table table, const struct pd_match *match, __u32 verb,
                                              __u32 right, struct pd_domain domain)
{
	struct pd_evaluation evaluation = {.tally = {.denying = domain.denying,
	                                             .lifted = domain.waived | -(__u32)(match->is_own & 1),
	                                             .running = domain.running},
	                                   .match = match,
	                                   .right = right};
	const struct pd_tally *tally = &evaluation.tally;
	struct pd_verdict verdict = {.reason = PD_BY_RULE};
	const struct pd_block *block;

	if (match->failure)
		return (struct pd_verdict){.reason = match->failure};
	block = pd_lines_open(&evaluation.lines, table);
	if (block) {
		PD_LOOP(PD_MAX_EVALUATION_TURNS, pd_evaluation_turn, &evaluation);
	}
	if (!block || !tally->complete)
		return (struct pd_verdict){.reason = PD_BY_UNREADABLE};

	if (tally->rank == PD_BOUNDARY_DENIES || tally->rank == PD_PROGRAM_DENIES) {
		verdict.origin = tally->rule_origin;
	} else if (tally->guarded) {
		verdict.reason = PD_BY_GUARD;
		verdict.guard = tally->guard;
		verdict.origin = tally->guard_origin;
	} else if (tally->rank) {
		verdict.allowed = true;
		verdict.origin = tally->rule_origin;
	} else {
		verdict.allowed =
		        !(match->needs_allow | tally->needs_allow) &&
		        pd_allows_by_default(block->flags | match->is_own * PD_BLOCK_DEFAULT_ALLOW, verb);
		verdict.reason = !verdict.allowed && match->no_image && tally->wants_image ? PD_BY_NO_IMAGE
		                                                                           : PD_BY_DEFAULT;
	}
	PD_SAVE_STACK();
	verdict.audit_origin = tally->audit_origin;
	verdict.quiet = tally->quiet;
	verdict.running = tally->running;
	verdict.entered = tally->entered;
	return verdict;
}

#endif
