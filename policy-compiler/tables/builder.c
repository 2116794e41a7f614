// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/builder.h"

#include <string.h>

/* Keeps a hostile policy to about a second and 200 MB, and leaves room for PD_MAX_RULES ordinary rules. */
#define MAX_EFFORT (200ULL * 1000 * 1000) /* Enough for a small boundary. */
#define USUAL_LINES 256

void pd_builder_init(struct pd_builder *builder)
{
	struct pd_spaces *spaces;

	*builder = (struct pd_builder){.effort_limit = MAX_EFFORT};
	vec_reserve(&builder->lines, USUAL_LINES);
	pd_builder_add_lines(builder, PD_LINE_NAME + 1);
	spaces = pd_builder_line(builder, PD_LINE_SPACES);
	for (int space = 0; space < PD_FIRST_SPACES; space++)
		spaces->first[space] = PD_STEP_FINAL;
	spaces->file_systems_info = PD_INFO(PD_NO_SLOTS, 0, 0, 0);
}

void pd_builder_free(struct pd_builder *builder)
{
	vec_free(&builder->lines);
	vec_free(&builder->clauses);
	pd_interned_free(&builder->outcomes);
	vec_free(&builder->outcome_lines);
}

uint32_t pd_builder_add_lines(struct pd_builder *builder, size_t count)
{
	size_t first = builder->lines.count;

	vec_reserve(&builder->lines, first + count);
	memset(builder->lines.items + first, 0, count * PD_LINE);
	builder->lines.count += count;
	builder->exhausted |= builder->lines.count > PD_MAX_BLOCK_LINES;
	return builder->base + first;
}

uint32_t pd_builder_add_bytes(struct pd_builder *builder, const void *bytes, size_t length)
{
	uint32_t first = pd_builder_add_lines(builder, (length + PD_LINE - 1) / PD_LINE);

	if (length)
		memcpy(pd_builder_line(builder, first), bytes, length);
	return first;
}

void *pd_builder_line(const struct pd_builder *builder, uint32_t line)
{
	return builder->lines.items + (line & ~builder->base);
}

/* A block has these lines only if it needs them. */
static struct pd_more_spaces *more_spaces(struct pd_builder *builder)
{
	uint32_t line = ((struct pd_block *)pd_builder_line(builder, PD_LINE_BLOCK))->more_spaces;

	if (!line) {
		line = pd_builder_add_lines(builder, (PD_MAX_SPACES - PD_FIRST_SPACES) / PD_SPACES_A_LINE);
		((struct pd_block *)pd_builder_line(builder, PD_LINE_BLOCK))->more_spaces = line;
	}
	return pd_builder_line(builder, line);
}

void pd_builder_set_space(struct pd_builder *builder, unsigned space, uint32_t first)
{
	unsigned further = space - PD_FIRST_SPACES;

	if (space < PD_FIRST_SPACES)
		((struct pd_spaces *)pd_builder_line(builder, PD_LINE_SPACES))->first[space] = first;
	else if (first != PD_STEP_FINAL)
		more_spaces(builder)[further / PD_SPACES_A_LINE].first[further % PD_SPACES_A_LINE] = first;
}

bool pd_builder_spend(struct pd_builder *builder, size_t steps)
{
	builder->effort += steps;
	builder->exhausted |= builder->effort > builder->effort_limit;
	return !builder->exhausted;
}

void pd_builder_limit(struct pd_builder *builder, uint64_t steps)
{
	if (builder->effort + steps < builder->effort_limit)
		builder->effort_limit = builder->effort + steps;
}

void pd_builder_renew_effort(struct pd_builder *builder)
{
	builder->effort = 0;
	builder->effort_limit = MAX_EFFORT;
}

uint32_t pd_builder_add_clause(struct pd_builder *builder, struct pd_clause clause)
{
	vec_push(&builder->clauses, clause);
	return (uint32_t)builder->clauses.count - 1;
}

struct pd_block *pd_builder_take(struct pd_builder *builder)
{
	struct pd_block *block = pd_builder_line(builder, PD_LINE_BLOCK);

	block->lines = (uint32_t)builder->lines.count;
	builder->lines.items = NULL;
	builder->lines.count = builder->lines.capacity = 0;
	return block;
}
