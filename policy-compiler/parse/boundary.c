// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/boundary.h"

#include "policy-compiler/language/words.h"
#include "policy-compiler/parse/rule_sets.h"
#include "policy-compiler/parse/rules.h"
#include "policy-compiler/parse/run_spec.h"
#include "policy-compiler/parse/selectors.h"
#include "policy-compiler/parse/yaml_shapes.h"
#include "policy-compiler/tables/annex.h"

#include <ctype.h>
#include <string.h>

#define MAX_TOPICS 64

enum {
	KEY_BOUNDARY = PD_RULE_SET_KEYS,
	KEY_THREAT,
	KEY_SELECT,
	KEY_MODE,
	KEY_DEFAULT,
	KEY_GUARDS,
	KEY_WAIVE,
	KEY_PROGRAMS,
	KEY_EXPECT,
	KEY_RUN,
	KEYS,
};

static const char *const keys[KEYS] = {PD_RULE_SET_KEY_NAMES,
                                       "boundary",
                                       "threat",
                                       "select",
                                       "mode",
                                       "default",
                                       "guards",
                                       "waive",
                                       "programs",
                                       "expect",
                                       "run"};

static int parse_name(struct pd_parser *parser, struct pd_model *model, const struct pd_yaml *node)
{
	const char *name;

	if (!node)
		return pd_error_with(
		        parser->diagnostics, model->at,
		        "name it, as in 'boundary: shop'; a rule set is checked through a boundary that includes it",
		        "'boundary' is missing");
	if (!(name = pd_yaml_text(parser->diagnostics, node, "the boundary's name")))
		return -EINVAL;
	model->at = node->at;
	if (!pd_boundary_name_valid(name))
		return pd_error_with(parser->diagnostics, node->at,
		                     "use up to 63 of a-z A-Z 0-9 . _ -, starting with a letter or digit",
		                     "'%.80s' cannot be a boundary's name", name);
	if (!parser->options.reserved_names &&
	    !strncasecmp(name, PD_RESERVED_PREFIX, strlen(PD_RESERVED_PREFIX)))
		return pd_error_with(parser->diagnostics, node->at, "choose another name",
		                     "names that start with '" PD_RESERVED_PREFIX
		                     "' are reserved for paddock itself");
	model->name = pd_keep(parser, pd_strdup(name));
	return 0;
}

static int parse_topic(struct pd_parser *parser, struct pd_spec *spec, const char *topic,
                       const struct pd_yaml *node)
{
	vec_push(&spec->threat, (struct pd_threat){.topic = pd_keep_copy(parser, topic)});
	for (size_t i = 0; node->type != PD_YAML_NULL && i < pd_yaml_count(node); i++) {
		const char *line =
		        pd_yaml_text(parser->diagnostics, pd_yaml_item(node, i), "a threat's description");

		if (!line)
			return -EINVAL;
		vec_push(&spec->threat.items[spec->threat.count - 1].lines, pd_keep_copy(parser, line));
	}
	return 0;
}

static int parse_threat(struct pd_parser *parser, struct pd_spec *spec, const struct pd_yaml *node)
{
	if (!node || node->type == PD_YAML_NULL)
		return 0;
	if (node->type != PD_YAML_MAPPING)
		return parse_topic(parser, spec, "summary", node);
	for (size_t i = 0; i < node->children.count; i += 2) {
		const struct pd_yaml *key = node->children.items[i], *value = node->children.items[i + 1];

		if (!pd_yaml_text(parser->diagnostics, key, "a key of 'threat'"))
			return -EINVAL;
		if (spec->threat.count == MAX_TOPICS)
			return pd_error(parser->diagnostics, key->at, "'threat' has more than %u keys",
			                MAX_TOPICS);
		vec_each(earlier, &spec->threat)
			if (!strcasecmp(earlier->topic, key->text))
				return pd_error(parser->diagnostics, key->at,
				                "duplicate key '%.80s' in 'threat'", key->text);
		if (parse_topic(parser, spec, key->text, value))
			return -EINVAL;
	}
	return 0;
}

/* The first word is the default. */
static int parse_switch(struct pd_parser *parser, struct pd_boundary_draft *draft, const struct pd_yaml *node,
                        const char *key, const char *const words[2], bool *second)
{
	AUTO_FREE char *what = pd_format("'%s'", key);
	int choice = node ? pd_yaml_choice(parser->diagnostics, node, what, words, 2) : 0;

	if (choice < 0)
		return choice;
	*second = choice;
	pd_note_add(parser, &draft->own, PD_NOTE_STATEMENT, pd_format("%s %s", key, words[choice]));
	return 0;
}

static int check_guard_exists(struct pd_parser *parser, const struct pd_model *model, enum pd_guard guard,
                              const struct pd_yaml *node)
{
	if (pd_guards_of(model->version) >> guard & 1)
		return 0;
	return pd_error_with(parser->diagnostics, node->at, "write 'version: 2', or delete this",
	                     "version %u has no guard '%s'", model->version, pd_guard_name(guard));
}

static int parse_guards(struct pd_parser *parser, struct pd_boundary_draft *draft, const struct pd_yaml *node)
{
	struct pd_model *model = &draft->boundary.model;
	unsigned kept = 0;

	if (!node)
		return 0;
	if (node->type == PD_YAML_NULL || !pd_yaml_count(node))
		return pd_error_with(
		        parser->diagnostics, node->at,
		        "write 'guards: none', name those to keep, or delete the key to keep all",
		        "'guards' is empty");
	for (size_t i = 0; i < pd_yaml_count(node); i++) {
		const struct pd_yaml *item = pd_yaml_item(node, i);
		bool alone = pd_yaml_count(node) == 1 && item->text;
		int guard;

		if (alone && !strcasecmp(item->text, "none")) {
			pd_note_add(parser, &draft->own, PD_NOTE_STATEMENT, pd_strdup("guards none"));
			break;
		}
		guard = pd_yaml_choice(parser->diagnostics, item, "a guard's name", pd_guard_names,
		                       PD_GUARDS);
		if (guard < 0 || check_guard_exists(parser, model, guard, item))
			return -EINVAL;
		kept |= 1U << guard;
		pd_note_add(parser, &draft->own, PD_NOTE_STATEMENT,
		            pd_format("guards %s", pd_guard_name(guard)));
	}
	model->waived = model->left_out = pd_guards_of(model->version) & ~kept;
	model->guards_at = node->at;
	return 0;
}

static int parse_only(struct pd_parser *parser, struct pd_boundary_draft *draft, struct pd_waiver *waiver,
                      const struct pd_yaml *node)
{
	size_t first = draft->own.rules.count;
	const char *previous = NULL;

	if (pd_rules_parse(parser, &draft->own, node, PD_LIFT, waiver->guard))
		return -EINVAL;
	if (draft->own.rules.count == first)
		return pd_error_with(parser->diagnostics, node->at,
		                     "name what is waived, or delete 'only' to waive the whole guard",
		                     "'only' is empty");
	for (size_t i = first; i < draft->own.rules.count; i++) {
		const struct pd_rule *rule = &draft->own.rules.items[i];

		if (rule->text != previous)
			vec_push(&waiver->only,
			         pd_keep(parser, pd_format("%s %s", pd_verb_name(rule->verb), rule->text)));
		previous = rule->text;
	}
	return 0;
}

static int parse_waiver(struct pd_parser *parser, struct pd_boundary_draft *draft, enum pd_guard guard,
                        const struct pd_yaml *node)
{
	static const char *const parts[] = {"reason", "only"};
	static const char *const not_reasons[] = {"true", "false", "yes", "no", "on", "off", "0", "1"};
	const struct pd_yaml *fields[] = {node, NULL};
	struct pd_model *model = &draft->boundary.model;
	const char *reason;

	if (check_guard_exists(parser, model, guard, node))
		return -EINVAL;
	if (model->left_out >> guard & 1)
		return pd_error_with(parser->diagnostics, node->at,
		                     "add it to 'guards' to keep the rest of it, or delete the waiver",
		                     "'guards' leaves out '%s', so there is nothing to waive",
		                     pd_guard_name(guard));
	if (node->type == PD_YAML_MAPPING &&
	    pd_yaml_fields(parser->diagnostics, node, "a waiver", parts, 2, fields))
		return -EINVAL;
	reason = fields[0] ? fields[0]->text : NULL;
	if (!reason || !*reason || pd_word_find(reason, not_reasons, ARRAY_SIZE(not_reasons)) >= 0)
		return pd_error_with(parser->diagnostics, node->at,
		                     "say why the workload needs it; to keep the guard, delete the waiver",
		                     "the waiver of '%s' needs a reason", pd_guard_name(guard));
	vec_push(&model->spec->waivers, (struct pd_waiver){guard, pd_keep_copy(parser, reason),
	                                                   .whole = !fields[1], .at = node->at});
	pd_note_add(parser, &draft->own, PD_NOTE_STATEMENT,
	            pd_format("waive %s%s: %s", pd_guard_name(guard), fields[1] ? " in part" : "", reason));
	if (!fields[1]) {
		model->waived |= 1U << guard;
		return 0;
	}
	model->partly_waived |= 1U << guard;
	return parse_only(parser, draft, &model->spec->waivers.items[model->spec->waivers.count - 1],
	                  fields[1]);
}

static int parse_waivers(struct pd_parser *parser, struct pd_boundary_draft *draft,
                         const struct pd_yaml *node)
{
	const struct pd_yaml *guards[PD_GUARDS];
	int result = pd_yaml_fields(parser->diagnostics, node, "'waive'", pd_guard_names, PD_GUARDS, guards);

	for (enum pd_guard guard = 0; guard < PD_GUARDS; guard++)
		if (guards[guard])
			result = parse_waiver(parser, draft, guard, guards[guard]) ?: result;
	return result;
}

static int parse_program(struct pd_parser *parser, struct pd_boundary_draft *draft, const struct pd_yaml *key,
                         const struct pd_yaml *node)
{
	enum {
		INCLUDE,
		ALLOW,
		DENY,
		AUDIT,
		WAIVE
	};
	static const char *const parts[] = {"include", "allow", "deny", "audit", "waive"};
	const struct pd_yaml *fields[ARRAY_SIZE(parts)];
	struct pd_boundary_draft *program;

	if (!pd_yaml_text(parser->diagnostics, key, "a program") ||
	    pd_yaml_fields(parser->diagnostics, node, "a program", parts, ARRAY_SIZE(parts), fields))
		return -EINVAL;
	vec_each(earlier, &draft->programs)
		if (!strcmp((*earlier)->boundary.model.name, key->text))
			return pd_error_with(parser->diagnostics, key->at, "merge the two",
			                     "duplicate program '%.200s'", key->text);
	if (draft->programs.count == PD_MAX_PROGRAMS)
		return pd_error_with(parser->diagnostics, key->at, "cover several files with one glob",
		                     "a boundary has at most %u programs", PD_MAX_PROGRAMS);
	program = pd_alloc(1, sizeof(*program));
	program->boundary.model = (struct pd_model){.name = pd_keep(parser, pd_strdup(key->text)),
	                                            .at = key->at,
	                                            .version = draft->boundary.model.version,
	                                            .left_out = draft->boundary.model.left_out,
	                                            .spec = pd_alloc(1, sizeof(struct pd_spec))};
	vec_push(&draft->programs, program);
	return pd_rule_set_parse(
	               parser, &program->own,
	               (const struct pd_yaml *[PD_RULE_SET_KEYS]){[PD_KEY_INCLUDE] = fields[INCLUDE],
	                                                          [PD_KEY_ALLOW] = fields[ALLOW],
	                                                          [PD_KEY_DENY] = fields[DENY],
	                                                          [PD_KEY_AUDIT] = fields[AUDIT]})
	               ?: parse_waivers(parser, program, fields[WAIVE]);
}

static int parse_programs(struct pd_parser *parser, struct pd_boundary_draft *draft,
                          const struct pd_yaml *node)
{
	int result = 0;

	if (!node || node->type == PD_YAML_NULL)
		return 0;
	if (node->type != PD_YAML_MAPPING)
		return pd_error_with(parser->diagnostics, node->at,
		                     "write '/path/to/program: {allow: ...}', with no dash before it",
		                     "'programs' must be a mapping from files to their rules");
	for (size_t i = 0; i < node->children.count && !result; i += 2)
		result = parse_program(parser, draft, node->children.items[i], node->children.items[i + 1]);
	return result;
}

static int parse_expected(struct pd_parser *parser, struct pd_spec *spec, const struct pd_yaml *node,
                          bool allowed)
{
	const struct pd_yaml *verbs[PD_VERBS];

	if (pd_yaml_fields(parser->diagnostics, node, allowed ? "'allowed'" : "'denied'", pd_verb_names,
	                   PD_VERBS, verbs))
		return -EINVAL;
	for (enum pd_verb verb = 0; verb < PD_VERBS; verb++) {
		for (size_t i = 0; i < pd_yaml_count(verbs[verb]); i++) {
			const struct pd_yaml *item = pd_yaml_item(verbs[verb], i);

			if (!pd_yaml_text(parser->diagnostics, item, "an expectation"))
				return -EINVAL;
			vec_push(&spec->expectations,
			         (struct pd_expectation){allowed, verb, pd_keep_copy(parser, item->text),
			                                 item->at});
		}
	}
	return 0;
}

static int parse_expectations(struct pd_parser *parser, struct pd_spec *spec, const struct pd_yaml *node)
{
	static const char *const verdicts[] = {"allowed", "denied"};
	const struct pd_yaml *fields[2];

	return pd_yaml_fields(parser->diagnostics, node, "'expect'", verdicts, 2, fields)
	               ?: parse_expected(parser, spec, fields[0], true)
	               ?: parse_expected(parser, spec, fields[1], false);
}

int pd_boundary_parse(struct pd_parser *parser, struct pd_boundary_draft *draft, const struct pd_yaml *root)
{
	static const char *const modes[] = {"enforce", "audit"}, *const defaults[] = {"deny", "allow"};
	struct pd_model *model = &draft->boundary.model;
	const struct pd_yaml *fields[KEYS];
	int result;

	model->at = root->at;
	if (pd_yaml_fields(parser->diagnostics, root, "a boundary", keys, KEYS, fields))
		return -EINVAL;
	/* Its answers would tell where the host's links lead. */
	if (fields[KEY_EXPECT] && parser->options.tenant)
		return pd_error(parser->diagnostics, fields[KEY_EXPECT]->at,
		                "'expect' is only for a ClusterBoundary");
	if (fields[KEY_RUN] && parser->options.resource)
		return pd_error(parser->diagnostics, fields[KEY_RUN]->at,
		                "only 'paddock run' enforces a 'run' block, so a resource has none");
	model->version = PD_NEWEST_VERSION;
	result =
	        pd_language_version_parse(parser->diagnostics, root, fields[PD_KEY_VERSION], &model->version);
	if (model->version > 1)
		pd_note_add(parser, &draft->own, PD_NOTE_STATEMENT, pd_format("version %u", model->version));
	result = parse_name(parser, model, fields[KEY_BOUNDARY]) ?: result;
	result = parse_threat(parser, model->spec, fields[KEY_THREAT]) ?: result;
	result = pd_selectors_parse(parser, model, fields[KEY_SELECT]) ?: result;
	result = parse_switch(parser, draft, fields[KEY_MODE], "mode", modes, &model->audit_mode) ?: result;
	result = parse_switch(parser, draft, fields[KEY_DEFAULT], "default", defaults, &model->default_allow)
	                 ?: result;
	result = pd_rule_set_parse(parser, &draft->own, fields) ?: result;
	result = parse_guards(parser, draft, fields[KEY_GUARDS]) ?: result;
	result = parse_waivers(parser, draft, fields[KEY_WAIVE]) ?: result;
	result = parse_programs(parser, draft, fields[KEY_PROGRAMS]) ?: result;
	result = parse_expectations(parser, model->spec, fields[KEY_EXPECT]) ?: result;
	result = pd_run_spec_parse(parser, draft, fields[KEY_RUN]) ?: result;
	for (size_t i = 0; !result && i < pd_yaml_count(fields[PD_KEY_INCLUDE]); i++)
		vec_push(&model->spec->includes,
		         pd_keep_copy(parser, pd_yaml_item(fields[PD_KEY_INCLUDE], i)->text));
	return result;
}

void pd_draft_forget_rules(struct pd_boundary_draft *draft)
{
	vec_free(&draft->boundary.model.rules);
	vec_free(&draft->boundary.model.notes);
	vec_free(&draft->widenings);
}

void pd_draft_free(struct pd_boundary_draft *draft)
{
	struct pd_model *model = &draft->boundary.model;
	struct pd_spec *spec = model->spec;

	vec_each(threat, &spec->threat)
		vec_free(&threat->lines);
	vec_each(waiver, &spec->waivers)
		vec_free(&waiver->only);
	vec_each(program, &draft->programs)
		pd_draft_free(*program);
	vec_free(&draft->programs);
	vec_free(&model->programs);
	vec_free(&spec->threat);
	vec_free(&spec->includes);
	vec_free(&spec->waivers);
	vec_free(&spec->expectations);
	vec_free(&spec->run.environment);
	vec_free(&spec->run.credentials);
	pd_draft_forget_rules(draft);
	vec_free(&model->askable);
	vec_free(&model->selectors);
	pd_rule_set_free(&draft->own);
	pd_block_free(draft->boundary.block);
	free(spec);
	free(draft);
}
