/* SPDX-License-Identifier: GPL-2.0-only */
/* What the clauses that match one object amount to. */
#ifndef PADDOCK_OUTCOME_H
#define PADDOCK_OUTCOME_H

#include "policy-compiler/tables/builder.h"

struct pd_entries {
	struct pd_wide_entry *items;
	size_t count, capacity;
};

/* Replaces `entries` with those of the clauses that add anything, and notes findings in their rules. */
void pd_outcome_reduce(struct pd_builder *builder, const struct pd_words *clauses,
                       struct pd_entries *entries);

struct pd_summary pd_outcome_summary(const struct pd_wide_entry *entries, size_t count);

/* Equal when two lists give the same verdicts, whichever rules they came from. 0 for an empty list. */
uint64_t pd_outcome_signature(const struct pd_builder *builder, const struct pd_wide_entry *entries,
                              size_t count, bool host_mount);

/* Returns the outcome's line, shared with any equal one, or 0 if it says nothing. */
uint32_t pd_outcome_emit(struct pd_builder *builder, const struct pd_wide_entry *entries, size_t count,
                         const uint32_t subtree_class[2]);

/* All of the above for an automaton over keys; `context` is the builder. */
uint32_t pd_outcome_of(void *context, const struct pd_words *clauses);

#endif
