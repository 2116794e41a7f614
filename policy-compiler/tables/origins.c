// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/origins.h"

#include <stdio.h>
#include <string.h>

struct numbering {
	struct pd_interned seen;
	struct pd_text *names;
	/* Rules come in long runs from one file. */
	const struct pd_source *last;
	uint32_t last_number;
};

static uint32_t number_of(struct numbering *numbering, const struct pd_source *source)
{
	struct pd_text *names = numbering->names;
	const char *name = source ? source->name : "";
	size_t length = strlen(name);
	uint32_t number = pd_intern_bytes(&numbering->seen, name, length);

	if ((size_t)number * PD_SOURCE_SIZE == names->count) {
		char field[PD_SOURCE_SIZE] = {0};

		if (length < sizeof(field))
			memcpy(field, name, length + 1);
		else
			snprintf(field, sizeof(field), "...%s", name + length - (sizeof(field) - 4));
		pd_text_add(names, field, sizeof(field));
	}
	return number;
}

static uint32_t origin_of(struct numbering *numbering, const struct pd_position *at)
{
	if (!at->source || at->source != numbering->last)
		numbering->last_number = number_of(numbering, at->source);
	numbering->last = at->source;
	if (!at->line)
		return PD_ORIGIN(numbering->last_number, 1);
	return PD_ORIGIN(numbering->last_number,
	                 at->line < PD_MAX_SOURCE_LINE ? at->line : PD_MAX_SOURCE_LINE);
}

bool pd_origins_find(struct pd_origins *origins, const struct pd_model *model)
{
	struct numbering numbering = {.names = &origins->names};

	vec_reserve(&origins->of_rules, model->rules.count);
	origins->of_rules.count = model->rules.count;
	/* The common rules come first, so that they have the same origins in every boundary. */
	for (int common = true; common >= false; common--)
		for (size_t i = 0; i < model->rules.count; i++)
			if (pd_rule_is_common(&model->rules.items[i]) == common)
				origins->of_rules.items[i] = origin_of(&numbering, &model->rules.items[i].at);
	pd_interned_free(&numbering.seen);
	return origins->names.count <= (size_t)PD_MAX_SOURCES * PD_SOURCE_SIZE;
}

void pd_origins_free(struct pd_origins *origins)
{
	vec_free(&origins->of_rules);
	pd_text_free(&origins->names);
}
