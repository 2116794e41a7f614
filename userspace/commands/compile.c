// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/words.h"
#include "policy-compiler/tables/block.h"
#include "userspace/commands/policy_files.h"
#include "userspace/commands/subcommands.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"

static uint64_t bytes_of(uint32_t lines)
{
	return (uint64_t)lines * PD_LINE;
}

static char *word_pattern(const struct pd_path_pattern *pattern)
{
	static const char *const conditions[] = {"owned ", "self ", "set-id ", "mounted "};
	struct pd_text words = {0};

	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++)
		pd_text_printf(&words, "%s", pattern->conditions >> i & 1 ? conditions[i] : "");
	if (pattern->view == PD_VIEW_HOST)
		pd_text_printf(&words, "device %u:%u ", pattern->device >> 20, pattern->device & 0xfffff);
	else if (pattern->view == PD_VIEW_FS)
		pd_text_printf(&words, "fs %#x ", pattern->magic);
	pd_text_printf(&words, "%s", pattern->glob);
	return pd_text_take(&words);
}

static void show_rule(const struct pd_rule *rule, struct json_object *rules)
{
	bool guarded = rule->effect == PD_GUARD || rule->effect == PD_LIFT || rule->effect == PD_OWN;
	AUTO_FREE char *origin = pd_format("%s:%u", rule->at.source->name, rule->at.line);
	struct json_object *patterns = NULL;

	if (rules) {
		struct json_object *object = pd_json_append_object(rules);

		pd_json_add_text(object, "effect", pd_effect_name(rule->effect));
		pd_json_add_text(object, "guard", guarded ? pd_guard_name(rule->guard) : NULL);
		pd_json_add_text(object, "verb", pd_verb_name(rule->verb));
		pd_json_add_text(object, "object", rule->text);
		pd_json_add_text(object, "rule", origin);
		patterns = pd_json_add_array(object, "patterns");
	} else {
		pd_print_line("  %s%s%s %s %s  (%s)", pd_effect_name(rule->effect), guarded ? " " : "",
		              guarded ? pd_guard_name(rule->guard) : "", pd_verb_name(rule->verb), rule->text,
		              origin);
	}
	for (size_t i = 0; rule->object.type == PD_OBJECT_PATHS && i < rule->object.paths.count; i++) {
		AUTO_FREE char *words = word_pattern(&rule->object.paths.items[i]);

		if (patterns)
			json_object_array_add(patterns, pd_json_text(words));
		else
			pd_print_line("      %s", words);
	}
}

static void show_boundary(const struct pd_boundary *boundary, bool with_rules, struct json_object *boundaries)
{
	const struct pd_model *model = &boundary->model;
	struct json_object *rules = NULL;
	const char *previous = NULL;

	if (boundaries) {
		struct json_object *object = pd_json_append_object(boundaries);

		pd_json_add_text(object, "name", model->name);
		pd_json_add_number(object, "selectors", model->selectors.count);
		pd_json_add_number(object, "rule_count", boundary->rule_count);
		pd_json_add_number(object, "bytes", bytes_of(boundary->block->lines));
		rules = with_rules ? pd_json_add_array(object, "rules") : NULL;
	} else {
		pd_print_line("%-32s %9zu %9zu %11lu", model->name, model->selectors.count,
		              boundary->rule_count, bytes_of(boundary->block->lines));
	}
	vec_each(rule, &model->rules) {
		if (with_rules && rule->text != previous)
			show_rule(rule, rules);
		previous = rule->text;
	}
}

static void show_image(const struct pd_policy *policy, const struct pd_image *image, bool with_rules,
                       bool json)
{
	AUTO_JSON struct json_object *result = json ? json_object_new_object() : NULL;
	struct json_object *boundaries = json ? pd_json_add_array(result, "boundaries") : NULL, *map;
	uint64_t index = bytes_of(image->lines - image->index), annexes = bytes_of(image->index - 1);

	if (!json)
		pd_print_line("%-32s %9s %9s %11s", "BOUNDARY", "SELECTORS", "RULES", "BYTES");
	vec_each(boundary, &policy->boundaries) {
		show_boundary(*boundary, with_rules, boundaries);
		annexes -= bytes_of((*boundary)->block->lines);
	}
	if (!json) {
		pd_print_line("%-52s %11lu", "(guards and base)", annexes);
		pd_print_line("%-52s %11lu", "(selectors and launchers)", index);
		pd_print_line("map tables: an array of %u lines of %u bytes, %lu bytes, layout %u",
		              image->lines, PD_LINE, bytes_of(image->lines), image->layout);
		return;
	}
	pd_json_add_number(result, "layout", image->layout);
	pd_json_add_number(result, "index_bytes", index);
	pd_json_add_number(result, "annex_bytes", annexes);
	map = pd_json_append_object(pd_json_add_array(result, "maps"));
	pd_json_add_text(map, "name", "tables");
	pd_json_add_number(map, "entries", image->lines);
	pd_json_add_number(map, "value_size", PD_LINE);
	pd_json_add_number(map, "bytes", bytes_of(image->lines));
	pd_json_print(result);
}

enum pd_exit pd_command_compile(struct pd_call *call)
{
	bool json = false, with_rules = false;
	const struct pd_option options[] = {
	        {"rules", "also list every rule, the guards' too, with the paths that it became",
	         .flag = &with_rules},
	        PD_OPTION_JSON(&json),
	        {0},
	};
	AUTO_HOST struct pd_host *host = NULL;
	AUTO_POLICY struct pd_policy *policy = NULL;
	struct pd_image header;
	enum pd_exit status;

	pd_call_parse(call, options, 1, PD_ANY_NUMBER);
	host = pd_host_new();
	policy = pd_policy_new(
	        host, &(struct pd_policy_options){.workdir = PD_ANY_WORKDIR, .forget_rules = !with_rules});
	status = pd_policy_examine(policy, call->operands, call->count, PD_ANY_WORKDIR);
	status = status ?: pd_policy_link(policy, &header);
	pd_diagnostics_print(&policy->diagnostics);
	if (!status)
		show_image(policy, &header, with_rules, json);
	return status;
}
