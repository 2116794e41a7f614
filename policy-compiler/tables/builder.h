/* SPDX-License-Identifier: GPL-2.0-only */
/* A block under construction: its lines, the clauses that patterns stand for, and the limit on effort. */
#ifndef PADDOCK_BUILDER_H
#define PADDOCK_BUILDER_H

#include "policy-compiler/base/intern.h"
#include "policy-compiler/language/model.h"

/* A struct pd_entry with each field whole. It is packed only when its outcome is written. */
struct pd_wide_entry {
	uint32_t origin;
	uint16_t rights;
	uint8_t effect, conditions, guard;
	uint8_t program; /* of a PD_PROGRAM_LIFT */
};

/* What it means that a pattern matches. */
struct pd_clause {
	struct pd_wide_entry entry;
	uint16_t own_right; /* the one that the verb names, without those implied */
	bool on_files;
	struct pd_rule *rule; /* gets the findings; may be NULL */
};

struct pd_clauses {
	struct pd_clause *items;
	size_t count, capacity;
};

struct pd_line_bytes {
	uint64_t word[PD_LINE / 8];
};

struct pd_line_list {
	struct pd_line_bytes *items;
	size_t count, capacity;
};

struct pd_builder {
	struct pd_line_list lines;
	uint32_t base; /* added to the number of each new line: PD_ANNEX_LINE in an annex, else 0 */
	const struct pd_block *annex; /* whose automata this block's continue, or NULL */
	struct pd_clauses clauses;    /* the annex's come first */
	bool default_allow;
	bool has_volumes; /* it selects containers, so a path that is guarded in their root may be on a volume
	                   */
	bool writes_by_default;
	unsigned spared; /* the guards that some program waives whole */
	bool prunes;     /* see pruning.h */
	struct pd_interned outcomes;
	struct pd_words outcome_lines;
	uint64_t effort, effort_limit;
	bool exhausted;
	uint32_t culprit; /* a clause that was being compiled then, plus one */
};

/* Starts with the fixed lines. */
void pd_builder_init(struct pd_builder *builder);
void pd_builder_free(struct pd_builder *builder);

/* Returns the first of `count` new, zeroed lines. */
uint32_t pd_builder_add_lines(struct pd_builder *builder, size_t count);
uint32_t pd_builder_add_bytes(struct pd_builder *builder, const void *bytes, size_t length);
/* Valid until lines are added. */
void *pd_builder_line(const struct pd_builder *builder, uint32_t line);

/* Records the first step of the automaton of a space, which may be any below PD_MAX_SPACES. */
void pd_builder_set_space(struct pd_builder *builder, unsigned space, uint32_t first);

/* Accounts for work, in steps of a few nanoseconds or half a byte each. Returns false once it is too much. */
bool pd_builder_spend(struct pd_builder *builder, size_t steps);

/* Lowers the limit to this many further steps, for an attempt that has an alternative. */
void pd_builder_limit(struct pd_builder *builder, uint64_t steps);
/* Forgets the steps so far, and any lower limit. */
void pd_builder_renew_effort(struct pd_builder *builder);

uint32_t pd_builder_add_clause(struct pd_builder *builder, struct pd_clause clause);

/* Hands over the lines as a block. */
struct pd_block *pd_builder_take(struct pd_builder *builder);

#endif
