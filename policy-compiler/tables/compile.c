// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/compile.h"

#include "policy-compiler/language/pod_selector.h"
#include "policy-compiler/host/facts.h"
#include "policy-compiler/tables/annex.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/index.h"
#include "policy-compiler/tables/lower.h"
#include "policy-compiler/tables/origins.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* What a few patterns may cost by multiplying before they are pruned: some hundreds of kilobytes. */
#define SPARE_EFFORT 1000000

/* One attempt at a model. */
struct compiling {
	struct pd_model *model;
	struct pd_origins origins;
	bool prunes;
	struct pd_compile_error *error;
};

static bool is_guards(const struct pd_rule *rule)
{
	return rule->at.source && rule->at.source->guard;
}

static void lower_rules(struct pd_builder *builder, struct pd_block_patterns *patterns,
                        const struct compiling *compiling, unsigned portions)
{
	static const enum pd_verb free_towards_self[] = {PD_SIGNAL, PD_INSPECT, PD_IPC, PD_ACCEPT};
	struct pd_model *model = compiling->model;

	/* The annex has all of the guards, so that the block can use whatever parts its rules leave as they
	 * are. */
	for (size_t i = 0; i < model->rules.count; i++)
		pd_lower_rule(builder, patterns, &model->rules.items[i], compiling->origins.of_rules.items[i],
		              portions | (is_guards(&model->rules.items[i]) ? PD_FOR_BLOCK : 0));
	vec_each(name, &model->askable)
		if (portions & PD_FOR_BLOCK)
			vec_push(&patterns->host_names, (struct pd_named_host){.name = *name});
	for (size_t i = 0; i < ARRAY_SIZE(free_towards_self) && !model->flags; i++) {
		struct pd_rule rule = {
		        .effect = PD_ALLOW,
		        .verb = free_towards_self[i],
		        .object = {.type = PD_OBJECT_PEER,
		                   .peer = {.type = PD_PEER_SELF, .ports = {0, UINT16_MAX}}},
		};

		pd_lower_rule(builder, patterns, &rule, 0, PD_FOR_BLOCK);
	}
}

static void add_note(struct pd_text *notes, enum pd_note_type type, const char *text)
{
	pd_text_printf(notes, "%c%s%c", type, text, '\0');
}

static enum pd_portion portion_of(const struct pd_note *note)
{
	return note->type == PD_NOTE_FACT && note->text[0] == PD_FACT_GUARD_MOUNTS ? PD_FOR_ANNEX
	                                                                           : PD_FOR_BLOCK;
}

static uint32_t add_notes(struct pd_builder *builder, const struct pd_model *model, unsigned portions)
{
	AUTO_TEXT struct pd_text notes = {0};
	AUTO_FREE char *lines = pd_lines_note(model);

	vec_each(selector, &model->selectors) {
		AUTO_FREE char *text = pd_selector_note(selector);

		if (portions & PD_FOR_BLOCK)
			add_note(&notes, PD_NOTE_SELECTOR, text);
	}
	vec_each(note, &model->notes)
		if (portions & portion_of(note))
			add_note(&notes, note->type, note->text);
	if (portions & PD_FOR_BLOCK)
		add_note(&notes, PD_NOTE_LINES, lines);
	pd_text_add(&notes, &(char){PD_NOTE_END}, 1);
	return pd_builder_add_bytes(builder, notes.items, notes.count) - builder->base;
}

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

static bool allows_by_default(const struct pd_model *model)
{
	return model->default_allow && !(flags_of(model) & PD_BLOCK_KNOWS_IMAGES);
}

/* NULL if it is too large. */
static struct pd_block *build_portions(const struct compiling *compiling, unsigned portions,
                                       struct pd_shared_parts *shared)
{
	const struct pd_model *model = compiling->model;
	const struct pd_text *names = &compiling->origins.names;
	CLEANUP(pd_builder_free) struct pd_builder builder;
	struct pd_block_patterns patterns = {0};
	uint32_t sources = 0, programs = 0, notes;
	struct pd_block *block;

	pd_builder_init(&builder);
	builder.base = portions & PD_FOR_BLOCK ? 0 : PD_ANNEX_LINE;
	/* What pruning leaves of a part depends on the patterns around it. */
	builder.shared = compiling->prunes ? NULL : shared;
	builder.default_allow = allows_by_default(model);
	builder.has_volumes = pd_model_selects_containers(model);
	builder.writes_by_default = model->default_allow;
	vec_each(program, &model->programs)
		builder.spared |= program->stored.waived;
	builder.prunes = compiling->prunes;
	lower_rules(&builder, &patterns, compiling, portions);
	if (portions & PD_FOR_BLOCK)
		sources = pd_builder_add_bytes(&builder, names->items, names->count);
	if (portions & PD_FOR_BLOCK && model->programs.count)
		programs = add_programs(&builder, model);
	if (!builder.prunes)
		pd_builder_limit(&builder, pd_block_patterns_fair_effort(&patterns) + SPARE_EFFORT);
	pd_block_patterns_build(&builder, &patterns);
	notes = add_notes(&builder, model, portions);
	if (builder.exhausted) {
		too_big(&builder, compiling->error);
		return NULL;
	}
	block = pd_builder_take(&builder);
	block->sources = sources;
	block->notes = notes;
	block->programs = programs;
	block->program_seed = programs ? model->program_seed : 0;
	return block;
}

/* Appends all that the annex is made from. Returns false unless that is only the program's own rules. */
static bool describe_annex(const struct compiling *compiling, struct pd_text *recipe)
{
	const struct pd_model *model = compiling->model;

	pd_text_printf(recipe, "%d%d", compiling->prunes, allows_by_default(model));
	for (size_t i = 0; i < model->rules.count; i++) {
		const struct pd_rule *rule = &model->rules.items[i];

		if (!pd_rule_needs_annex(rule) && !is_guards(rule))
			continue;
		/* A user's rule must be compiled to get its findings. */
		if (!rule->at.source || !rule->at.source->shipped || rule->program)
			return false;
		pd_text_add(recipe, &rule->text, sizeof(rule->text));
		pd_text_add(recipe, &compiling->origins.of_rules.items[i], sizeof(uint32_t));
	}
	return true;
}

/* Returns one of the model's cache, or else `own`, which starts empty. NULL if it is too large. */
static struct pd_shared_parts *build_annex(const struct compiling *compiling, struct pd_shared_parts *own)
{
	struct pd_annex_cache *cache = compiling->model->annexes;
	AUTO_TEXT struct pd_text recipe = {0};
	bool common = describe_annex(compiling, &recipe);
	struct pd_block *annex;

	vec_each(known, cache)
		if (common && known->recipe.count == recipe.count &&
		    !memcmp(known->recipe.items, recipe.items, recipe.count))
			return &known->shared;
	annex = build_portions(compiling, PD_FOR_ANNEX, own);
	if (!annex)
		return NULL;
	pd_shared_parts_close(own, annex);
	if (!common)
		return own;
	vec_push(cache, (struct pd_known_annex){recipe, *own});
	recipe = (struct pd_text){0};
	*own = (struct pd_shared_parts){0};
	return &cache->items[cache->count - 1].shared;
}

static bool wants_annex(const struct pd_model *model)
{
	vec_each(rule, &model->rules)
		if (pd_rule_needs_annex(rule))
			return model->annexes;
	return false;
}

static int build(struct pd_model *model, bool prunes, struct pd_block **built, struct pd_compile_error *error)
{
	struct compiling compiling = {.model = model, .prunes = prunes, .error = error};
	CLEANUP(pd_shared_parts_free) struct pd_shared_parts own = {0};
	struct pd_shared_parts *shared = NULL;
	struct pd_block *block = NULL;

	vec_each(rule, &model->rules) {
		rule->findings = 0;
		rule->cancelled_by = rule->covered_by = rule->writable_by = NULL;
	}
	if (!pd_origins_find(&compiling.origins, model))
		too_big(&(struct pd_builder){0}, error);
	else if (!wants_annex(model))
		block = build_portions(&compiling, PD_FOR_BLOCK | PD_FOR_ANNEX, NULL);
	else if ((shared = build_annex(&compiling, &own)))
		block = build_portions(&compiling, PD_FOR_BLOCK, shared);
	pd_origins_free(&compiling.origins);
	if (!block)
		return -E2BIG;
	snprintf((char *)(block + PD_LINE_NAME), PD_NAME_SIZE, "%s", model->name);
	block->id = pd_boundary_id(model->name);
	block->flags = flags_of(model);
	*built = shared ? pd_annex_attach(block, shared->annex) : block;
	return 0;
}

int pd_compile(struct pd_model *model, struct pd_block **block, struct pd_compile_error *error)
{
	struct pd_block *built = NULL;

	/*
	 * Pruning comes second, since without it the findings are complete, and a record names the first of
	 * the rules that match.
	 */
	if (build(model, false, &built, error) && build(model, true, &built, error))
		return -E2BIG;
	/* Found here, it costs only this boundary, and needs no other to be seen. */
	if (model->selectors.count && !pd_index_can_hold(built)) {
		unsigned line = pd_block_wildest_selector_line(built);

		*error = (struct pd_compile_error){
		        .message = "the selectors combine into too many cases; use fewer wildcards"};
		vec_each(selector, &model->selectors)
			if (!error->selector && selector->at.source && selector->at.line == line)
				error->selector = selector;
		free(built);
		return -E2BIG;
	}
	*block = built;
	return 0;
}
