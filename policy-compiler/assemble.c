// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/assemble.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/projected_volumes.h"
#include "policy-compiler/implied_rules.h"
#include "policy-compiler/language/cure.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/lint_files.h"
#include "policy-compiler/objects/object.h"
#include "policy-compiler/parse/guard_files.h"
#include "policy-compiler/parse/rule_sets.h"
#include "policy-compiler/programs.h"
#include "policy-compiler/query/question.h"
#include "policy-compiler/resolving.h"
#include "policy-compiler/tables/annex.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/compile.h"

#include <string.h>

/* Leaves room for the guards and for amendments. */
#define MAX_FILES 1000
_Static_assert(MAX_FILES + PD_GUARDS < PD_MAX_SOURCES, "every source needs an index");

/* A long list of denied files would be several times its size with them. */
#define MAX_PROJECTED_PATTERNS 4096

/* A rule set and all that it includes. Past a limit, it lists only some. */
struct gathering {
	size_t number;
	VEC(const struct pd_rule_set *) sets;
	size_t files, rules;
};

static void copy_set(struct pd_boundary_draft *draft, const struct pd_rule_set *set)
{
	struct pd_model *model = &draft->boundary.model;

	vec_append(&model->rules, &set->rules);
	vec_append(&model->notes, &set->notes);
	vec_append(&draft->widenings, &set->widenings);
	model->spec->names_workdir |= set->names_workdir;
}

static void gather_set(struct gathering *gathering, struct pd_rule_set *set)
{
	if (set->gathered_in == gathering->number)
		return;
	set->gathered_in = gathering->number;
	gathering->rules += set->rules.count;
	if (++gathering->files > MAX_FILES || gathering->rules > PD_MAX_RULES) {
		vec_each(included, &set->includes)
			gathering->rules +=
			        (*included)->gathered_in == gathering->number ? 0 : (*included)->rules.count;
		return;
	}
	/* Includes go first, so that it is the boundary's own rule that is found to add nothing. */
	vec_each(included, &set->includes)
		gather_set(gathering, *included);
	vec_push(&gathering->sets, set);
}

static struct gathering gather(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	struct gathering gathering = {.number = ++parser->gatherings};

	gather_set(&gathering, &draft->own);
	return gathering;
}

/* This and the next are for a boundary or a program. */
static int count_rules(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	const struct pd_model *model = &draft->boundary.model;
	struct gathering totals = gather(parser, draft);

	vec_free(&totals.sets);
	if (totals.files > MAX_FILES)
		return pd_error(parser->diagnostics, model->at, "'%s' is made of more than %u files",
		                model->name, MAX_FILES);
	if (totals.rules > PD_MAX_RULES)
		return pd_error_with(
		        parser->diagnostics, model->at, "cover many names with one glob",
		        "with its includes '%s' has at least %zu rules, and a boundary holds at most %u",
		        model->name, totals.rules, PD_MAX_RULES);
	parser->rules += totals.rules;
	if (parser->rules <= PD_MAX_POLICY_RULES)
		return 0;
	parser->exhausted = true;
	return pd_error(parser->diagnostics, model->at, "the boundaries have more than %u rules between them",
	                PD_MAX_POLICY_RULES);
}

static int take_rules(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	struct pd_model *model = &draft->boundary.model;
	struct gathering gathering = gather(parser, draft);

	if (model->spec->path)
		vec_push(&model->notes, (struct pd_note){PD_NOTE_FILE, (char *)model->spec->path});
	vec_each(set, &gathering.sets)
		copy_set(draft, *set);
	vec_free(&gathering.sets);
	pd_rule_set_free(&draft->own);
	return pd_add_implied_rules(parser, draft);
}

int pd_draft_count(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	int result = count_rules(parser, draft);

	vec_each(program, &draft->programs)
		result = result ?: count_rules(parser, *program);
	return result;
}

int pd_draft_assemble(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	struct pd_model *model = &draft->boundary.model;
	int result = take_rules(parser, draft);

	model->annexes = parser->options.without_annexes ? NULL : &parser->annexes;
	vec_each(program, &draft->programs) {
		(*program)->boundary.model.waived |= model->waived;
		(*program)->boundary.model.partly_waived |= model->partly_waived;
		result = result ?: take_rules(parser, *program);
	}
	result = result ?: pd_merge_programs(parser, draft);
	pd_add_resolving_rules(parser, model);
	for (enum pd_guard guard = 0; guard < PD_GUARDS; guard++) {
		const struct pd_rule_set *set =
		        model->waived >> guard & 1 ? NULL : pd_guard_rules(parser, model->version, guard);

		if (set)
			copy_set(draft, set);
	}
	return result;
}

static int compile(struct pd_parser *parser, struct pd_boundary *boundary)
{
	struct pd_compile_error error = {0};

	pd_block_free(boundary->block);
	boundary->block = NULL;
	if (!pd_compile(&boundary->model, &boundary->block, &error))
		return 0;
	/* Each such failure takes its time, so one is enough. */
	parser->exhausted = true;
	if (error.selector)
		return pd_error(parser->diagnostics, error.selector->at, "%s", error.message);
	return pd_error(parser->diagnostics,
	                error.rule && !error.rule->at.source->shipped ? error.rule->at : boundary->model.at,
	                "%s", error.message);
}

static bool is_for_volumes(const struct pd_rule *rule)
{
	return rule->object.type == PD_OBJECT_PATHS && pd_reaches_into_volumes(rule->effect, rule->verb);
}

/* The rule gets an array of its own, since other boundaries may share the one that it has. */
static size_t add_projected_spellings(struct pd_parser *parser, struct pd_rule *rule)
{
	struct pd_object object = {.type = PD_OBJECT_PATHS};
	size_t before = rule->object.paths.count;

	vec_each(pattern, &rule->object.paths)
		vec_push(&object.paths, *pattern);
	vec_each(pattern, &rule->object.paths) {
		struct pd_strings globs = {0};

		if (!(pattern->conditions & PD_IF_PROC_SELF))
			pd_projected_spellings(pattern->glob, pattern->view != PD_VIEW_VISIBLE, &globs);
		vec_each(glob, &globs) {
			vec_push(&object.paths, *pattern);
			object.paths.items[object.paths.count - 1].glob = pd_keep(parser, *glob);
		}
		vec_free(&globs);
	}
	pd_keep(parser, object.paths.items);
	rule->object = object;
	return object.paths.count - before;
}

/*
 * Compiles the boundary so that its rules hold in Kubernetes's projected volumes too. If that makes it too
 * large, it returns false, and leaves the rules as they were.
 */
static bool compile_for_volumes(struct pd_parser *parser, struct pd_boundary *boundary, size_t *added)
{
	struct pd_model *model = &boundary->model;
	AUTO_FREE struct pd_rule *plain = pd_alloc(model->rules.count, sizeof(*plain));
	struct pd_compile_error error = {0};

	for (size_t i = 0; i < model->rules.count; i++) {
		plain[i] = model->rules.items[i];
		if (*added <= MAX_PROJECTED_PATTERNS && is_for_volumes(&plain[i]))
			*added += add_projected_spellings(parser, &model->rules.items[i]);
	}
	if (*added && *added <= MAX_PROJECTED_PATTERNS && !pd_compile(model, &boundary->block, &error))
		return true;
	for (size_t i = 0; i < model->rules.count; i++)
		model->rules.items[i] = plain[i];
	return false;
}

static bool reaches_into_volumes(const struct pd_model *model)
{
	vec_each(rule, &model->rules)
		if (is_for_volumes(rule))
			return true;
	return false;
}

static int compile_first(struct pd_parser *parser, struct pd_boundary *boundary)
{
	size_t added = 0;

	if (reaches_into_volumes(&boundary->model) && compile_for_volumes(parser, boundary, &added))
		return 0;
	if (compile(parser, boundary))
		return -EINVAL;
	if (added && parser->options.lint)
		pd_diagnose(
		        parser->diagnostics, PD_SEVERITY_NOTE, boundary->model.at,
		        "'%s' denies too many paths to follow the links in Kubernetes's volumes; 'paddock status' lists any that it misses",
		        boundary->model.name);
	return 0;
}

static bool may_replace(const struct pd_boundary *boundary, const char *link)
{
	struct pd_query query = {PD_WRITE, PD_KIND_FILE, PD_MAY_WRITE, PD_IF_OWNED,
	                         .path[PD_VIEW_VISIBLE] = link};

	return pd_evaluate(boundary->block, &query).allowed;
}

/* Root in the boundary makes links that look like the administrator's. Returns whether a rule changed. */
static bool drop_replaceable_links(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	struct pd_model *model = &draft->boundary.model;
	size_t next = 0;
	bool changed = false;

	/* Both lists are in one order. */
	vec_each(rule, &model->rules) {
		struct pd_object *object = &rule->object;

		while (next < draft->widenings.count && object->type == PD_OBJECT_PATHS &&
		       object->paths.items == draft->widenings.items[next].patterns) {
			const struct pd_widening *widening = &draft->widenings.items[next++];

			if (object->paths.count == widening->written ||
			    (model->default_allow && rule->effect == PD_ALLOW) ||
			    !may_replace(&draft->boundary, widening->link))
				continue;
			object->paths.count = widening->written;
			changed = true;
			if (!rule->at.source->shipped)
				pd_warn_with(parser->diagnostics, rule->at,
				             "if the link's target is meant, add a rule that names it",
				             "the link %s is not followed, since the workload may replace it",
				             widening->link);
		}
	}
	return changed;
}

static int check_guarded(struct pd_parser *parser, const struct pd_model *model)
{
	int result = 0;

	vec_each(rule, &model->rules) {
		const struct pd_rule *guard = rule->cancelled_by;
		AUTO_FREE char *cure = NULL;

		if (rule->effect != PD_ALLOW || rule->at.source->shipped ||
		    (rule->findings & PD_FOUND_UNGUARDED) || !guard)
			continue;
		result = pd_error(parser->diagnostics, rule->at,
		                  "the guard '%s' denies all that this rule allows",
		                  pd_guard_name(guard->guard));
		cure = pd_cure_words(guard->guard, false, rule->verb, rule->text);
		pd_suggest(parser->diagnostics, "if the workload needs it, add '%s'", cure);
	}
	return result;
}

int pd_draft_compile(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	if (compile_first(parser, &draft->boundary))
		return -EINVAL;
	if (drop_replaceable_links(parser, draft) && compile(parser, &draft->boundary))
		return -EINVAL;
	pd_lint_files(parser, &draft->boundary);
	return check_guarded(parser, &draft->boundary.model) ?: pd_check_resolving(parser, &draft->boundary) ?: pd_check_programs(parser, &draft->boundary);
}
