// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/compile.h"

#include "policy-compiler/language/pod_selector.h"
#include "policy-compiler/tables/annex.h"
#include "policy-compiler/tables/annex_cache.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/index.h"
#include "policy-compiler/tables/lower.h"
#include "policy-compiler/tables/notes.h"
#include "policy-compiler/tables/origins.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* What a few patterns may cost by multiplying before they are pruned: some hundreds of kilobytes. */
#define SPARE_EFFORT 1000000
/* An index always has room for so many that have no wildcard. */
#define FEW_SELECTORS 16

struct compiling {
	struct pd_model *model;
	struct pd_origins origins;
	uint32_t flags;
	bool default_allow;           /* as a builder's */
	struct pd_known_annex *annex; /* or NULL */
	struct pd_compile_error *error;
};

static uint32_t add_programs(struct pd_builder *builder, const struct pd_model *model)
{
	struct pd_program slots[PD_PROGRAM_SLOTS] = {0};

	vec_each(program, &model->programs)
		slots[PD_PROGRAM_SLOT(program->stored.id, model->program_seed)] = program->stored;
	return pd_builder_add_bytes(builder, slots, sizeof(slots));
}

static uint32_t flags_of(const struct pd_model *model)
{
	uint32_t flags = model->flags;

	if (model->audit_mode)
		flags |= PD_BLOCK_AUDIT_MODE;
	if (pd_is_tenants_boundary(model->name))
		flags |= PD_BLOCK_TENANT;
	if (model->default_allow)
		flags |= PD_BLOCK_DEFAULT_ALLOW;
	if (model->left_out & 1U << PD_GUARD_CGROUPS)
		flags |= PD_BLOCK_FREE_CGROUPS;
	else if ((model->waived | model->partly_waived) & 1U << PD_GUARD_CGROUPS)
		flags |= PD_BLOCK_MANAGES_CGROUPS;
	if (pd_model_is_unguarded(model))
		flags |= PD_BLOCK_UNGUARDED;
	if (model->programs.count)
		flags |= PD_BLOCK_HAS_PROGRAMS;
	if (model->version > 1)
		flags |= PD_BLOCK_VERSION_2;
	if (model->version > 1 && model->waived >> PD_GUARD_MOUNTS & 1)
		flags |= PD_BLOCK_USER_NAMESPACES;
	/* So that the log, and what is learned from it, has the names. */
	if (model->version > 1 && model->audit_mode &&
	    !(model->default_allow && model->waived >> PD_GUARD_OPEN_EGRESS & 1))
		flags |= PD_BLOCK_LEARNS_NAMES;
	vec_each(rule, &model->rules) {
		if (rule->verb == PD_ACCEPT && rule->effect != PD_QUIET)
			flags |= PD_BLOCK_JUDGES_ACCEPT |
			         (rule->effect == PD_ALLOW ? PD_BLOCK_ACCEPT_LIST : 0);
		if (rule->object.type == PD_OBJECT_PEER && rule->object.peer.type == PD_PEER_POD)
			flags |= PD_BLOCK_KNOWS_PODS;
		if (model->version > 1 && rule->effect == PD_LIFT && rule->guard == PD_GUARD_MOUNTS)
			flags |= PD_BLOCK_USER_NAMESPACES;
		if (rule->personal && rule->object.type == PD_OBJECT_PATHS)
			flags |= PD_BLOCK_KNOWS_USERS;
		if (pd_rule_names_image(rule))
			flags |= PD_BLOCK_KNOWS_IMAGES;
		if (rule->object.type == PD_OBJECT_HOST_NAME)
			flags |= PD_BLOCK_LEARNS_NAMES | PD_BLOCK_JUDGES_NAMES;
	}
	return flags;
}

static void too_big(const struct pd_builder *builder, struct pd_compile_error *error)
{
	error->rule = builder->culprit ? builder->clauses.items[builder->culprit - 1].rule : NULL;
	snprintf(error->message, sizeof(error->message),
	         "the rules combine into too many cases for one boundary's tables (at most %u MiB)",
	         PD_MAX_BLOCK_LINES / 1024 * PD_LINE / 1024);
}

static void start_builder(struct pd_builder *builder, const struct compiling *compiling)
{
	struct pd_model *model = compiling->model;

	pd_builder_init(builder);
	builder->default_allow = compiling->default_allow;
	builder->has_volumes = pd_model_selects_containers(model);
	builder->writes_by_default = model->default_allow;
	vec_each(program, &model->programs)
		builder->spared |= program->stored.waived;
	vec_each(rule, &model->rules) {
		rule->findings = 0;
		rule->cancelled_by = rule->covered_by = rule->writable_by = NULL;
	}
}

/* Builds the lowered patterns. `annex` may be NULL. Returns NULL if the block is too large. */
static struct pd_block *finish_block(struct pd_builder *builder, struct pd_block_patterns *patterns,
                                     const struct compiling *compiling, const struct pd_block *annex)
{
	const struct pd_model *model = compiling->model;
	const struct pd_text *names = &compiling->origins.names;
	uint32_t sources = pd_builder_add_bytes(builder, names->items, names->count);
	uint32_t programs = model->programs.count ? add_programs(builder, model) : 0, notes;
	struct pd_block *block;

	vec_each(name, &model->askable)
		vec_push(&patterns->host_names, (struct pd_named_host){.name = *name});
	if (!builder->prunes)
		pd_builder_limit(builder, pd_block_patterns_fair_effort(patterns) + SPARE_EFFORT);
	pd_block_patterns_build(builder, patterns);
	notes = pd_notes_write(builder, model, annex);
	if (builder->exhausted) {
		too_big(builder, compiling->error);
		return NULL;
	}
	block = pd_builder_take(builder);
	snprintf((char *)(block + PD_LINE_NAME), PD_NAME_SIZE, "%s", model->name);
	block->id = pd_boundary_id(model->name);
	block->flags = compiling->flags;
	block->sources = sources;
	block->notes = notes;
	block->programs = programs;
	block->program_seed = programs ? model->program_seed : 0;
	return annex ? pd_annex_attach(block, annex) : block;
}

/* Adds the rules that the annex lacks to its automata. */
static struct pd_block *build_on_annex(const struct compiling *compiling)
{
	struct pd_known_annex *annex = compiling->annex;
	struct pd_model *model = compiling->model;
	CLEANUP(pd_builder_free) struct pd_builder builder;

	start_builder(&builder, compiling);
	pd_annex_continue(annex, model, &builder);
	for (size_t i = 0; i < model->rules.count; i++)
		if (!pd_rule_is_common(&model->rules.items[i]))
			pd_lower_rule(&builder, &annex->patterns, &model->rules.items[i],
			              compiling->origins.of_rules.items[i], false);
	return finish_block(&builder, &annex->patterns, compiling, annex->block);
}

static bool has_own_host_views(const struct pd_model *model)
{
	vec_each(rule, &model->rules) {
		if (rule->object.type != PD_OBJECT_PATHS || pd_rule_is_common(rule))
			continue;
		vec_each(pattern, &rule->object.paths)
			if (pattern->view != PD_VIEW_VISIBLE)
				return true;
	}
	return false;
}

/* What pruning leaves of a state depends on all patterns, so an annex can then serve only for whole views. */
static struct pd_block *build_afresh(const struct compiling *compiling, bool prunes)
{
	struct pd_model *model = compiling->model;
	const struct pd_block *annex =
	        compiling->annex && !has_own_host_views(model) ? compiling->annex->block : NULL;
	CLEANUP(pd_builder_free) struct pd_builder builder;
	CLEANUP(pd_block_patterns_free) struct pd_block_patterns patterns = {0};
	struct pd_block *block;

	start_builder(&builder, compiling);
	builder.prunes = prunes;
	for (size_t i = 0; i < model->rules.count; i++)
		pd_lower_rule(&builder, &patterns, &model->rules.items[i],
		              compiling->origins.of_rules.items[i], annex);
	pd_lower_built_in_rules(&builder, &patterns, model);
	block = finish_block(&builder, &patterns, compiling, annex);
	if (block && annex)
		pd_block_borrow_views(block, annex);
	return block;
}

/* NULL if it is too large. */
static struct pd_block *build(struct pd_model *model, struct pd_compile_error *error)
{
	struct compiling compiling = {.model = model, .flags = flags_of(model), .error = error};
	struct pd_block *block = NULL;

	compiling.default_allow = model->default_allow && !(compiling.flags & PD_BLOCK_KNOWS_IMAGES);
	if (pd_origins_find(&compiling.origins, model)) {
		compiling.annex = pd_annex_for(model, &compiling.origins, compiling.default_allow);
		block = compiling.annex ? build_on_annex(&compiling) : build_afresh(&compiling, false);
		/*
		 * Pruning comes second, since without it the findings are complete, and a record names the
		 * first of the rules that match.
		 */
		block = block ?: build_afresh(&compiling, true);
	} else {
		too_big(&(struct pd_builder){0}, error);
	}
	pd_origins_free(&compiling.origins);
	return block;
}

static bool selectors_may_not_fit(const struct pd_model *model)
{
	vec_each(selector, &model->selectors)
		if (selector->text && strpbrk(selector->text, "*?["))
			return true;
	return model->selectors.count > FEW_SELECTORS;
}

int pd_compile(struct pd_model *model, struct pd_block **block, struct pd_compile_error *error)
{
	struct pd_block *built = build(model, error);

	if (!built)
		return -E2BIG;
	/* Found here, it costs only this boundary, and needs no other to be seen. */
	if (selectors_may_not_fit(model) && !pd_index_can_hold(built)) {
		unsigned line = pd_block_wildest_selector_line(built);

		*error = (struct pd_compile_error){
		        .message = "the selectors combine into too many cases; use fewer wildcards"};
		vec_each(selector, &model->selectors)
			if (!error->selector && selector->at.source && selector->at.line == line)
				error->selector = selector;
		pd_block_free(built);
		return -E2BIG;
	}
	*block = built;
	return 0;
}
