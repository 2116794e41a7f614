// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/annex_cache.h"

#include "policy-compiler/tables/annex.h"
#include "policy-compiler/tables/lower.h"
#include "policy-compiler/tables/notes.h"

#include <string.h>

/* Each takes a megabyte or two, and a policy can have as many different ones as it has boundaries. */
#define MAX_KNOWN 32

/* A policy reads a common rule once, so its text's address says what it is, but for what assembling changes.
 */
struct pd_ingredient {
	const char *text;
	uint32_t origin, patterns;
	uint32_t effect, guard;
};

/* Lists the common rules and notes. Returns false if there is no such rule. */
static bool describe(const struct pd_model *model, const struct pd_origins *origins, struct pd_recipe *recipe)
{
	vec_reserve(recipe, model->rules.count + model->notes.count);
	for (size_t i = 0; i < model->rules.count; i++) {
		const struct pd_rule *rule = &model->rules.items[i];
		uint32_t patterns = rule->object.type == PD_OBJECT_PATHS ? rule->object.paths.count : 0;

		if (pd_rule_is_common(rule))
			vec_push(recipe, (struct pd_ingredient){rule->text, origins->of_rules.items[i],
			                                        patterns, rule->effect, rule->guard});
	}
	if (!recipe->count)
		return false;
	vec_each(note, &model->notes)
		if (pd_note_is_common(note))
			vec_push(recipe, (struct pd_ingredient){.text = note->text});
	return true;
}

static bool recipe_equal(const struct pd_recipe *one, const struct pd_recipe *other)
{
	return one->default_allow == other->default_allow && one->flags == other->flags &&
	       one->count == other->count &&
	       !memcmp(one->items, other->items, one->count * sizeof(*one->items));
}

static void recipe_free(struct pd_recipe *recipe)
{
	vec_free(recipe);
}

static void build(struct pd_known_annex *annex, struct pd_model *model, const struct pd_origins *origins)
{
	CLEANUP(pd_builder_free) struct pd_builder builder;
	struct pd_block *block;
	uint32_t notes;

	pd_builder_init(&builder);
	builder.base = PD_ANNEX_LINE;
	builder.default_allow = annex->recipe.default_allow;
	for (size_t i = 0; i < model->rules.count; i++) {
		if (!pd_rule_is_common(&model->rules.items[i]))
			continue;
		pd_lower_rule(&builder, &annex->patterns, &model->rules.items[i], origins->of_rules.items[i],
		              false);
		vec_push(&annex->clause_ends, (uint32_t)builder.clauses.count);
	}
	pd_lower_built_in_rules(&builder, &annex->patterns, model);
	/* Or else the first boundary would get findings that the others do not. */
	vec_each(clause, &builder.clauses)
		clause->rule = NULL;
	pd_block_patterns_build(&builder, &annex->patterns);
	notes = pd_notes_write_common(&builder, model);
	if (builder.exhausted)
		return;
	block = pd_builder_take(&builder);
	block->notes = notes;
	annex->block = pd_annex_hold(block);
	annex->clauses = builder.clauses;
	builder.clauses = (struct pd_clauses){0};
}

static void forget(struct pd_known_annex *annex)
{
	vec_free(&annex->recipe);
	pd_annex_release(annex->block);
	pd_block_patterns_free(&annex->patterns);
	vec_free(&annex->clauses);
	vec_free(&annex->clause_ends);
	free(annex);
}

struct pd_known_annex *pd_annex_for(struct pd_model *model, const struct pd_origins *origins,
                                    bool default_allow)
{
	struct pd_annex_cache *cache = model->annexes;
	CLEANUP(recipe_free)
	struct pd_recipe recipe = {.default_allow = default_allow, .flags = model->flags};
	struct pd_known_annex *annex;

	if (!cache || !describe(model, origins, &recipe))
		return NULL;
	vec_each(known, cache)
		if (recipe_equal(&(*known)->recipe, &recipe))
			return (*known)->block ? *known : NULL;
	if (cache->count == MAX_KNOWN)
		forget(cache->items[--cache->count]);
	annex = pd_alloc(1, sizeof(*annex));
	annex->recipe = recipe;
	recipe.items = NULL;
	vec_push(cache, annex);
	build(annex, model, origins);
	return annex->block ? annex : NULL;
}

void pd_annex_continue(const struct pd_known_annex *annex, struct pd_model *model, struct pd_builder *builder)
{
	const uint32_t *end = annex->clause_ends.items;
	size_t clause = 0;

	builder->annex = annex->block;
	vec_reserve(&builder->clauses, annex->clauses.count + model->rules.count);
	vec_append(&builder->clauses, &annex->clauses);
	vec_each(rule, &model->rules) {
		if (!pd_rule_is_common(rule))
			continue;
		while (clause < *end)
			builder->clauses.items[clause++].rule = rule;
		end++;
	}
}

void pd_annex_cache_free(struct pd_annex_cache *cache)
{
	vec_each(known, cache)
		forget(*known);
	vec_free(cache);
}
