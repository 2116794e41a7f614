// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "policy-compiler/lint.h"
#include "policy-compiler/parse/launchers.h"
#include "userspace/commands/policy_files.h"
#include "userspace/commands/replay.h"
#include "userspace/output/launcher_json.h"
#include "userspace/system/host.h"

static size_t count_written_rules(const struct pd_model *model)
{
	const char *previous = NULL;
	size_t count = 0;

	/* Braces make several rules of one line. */
	vec_each(rule, &model->rules) {
		count += !rule->at.source->shipped &&
		         (rule->effect <= PD_AUDIT || rule->effect == PD_QUIET) && rule->text != previous;
		previous = rule->text;
	}
	return count;
}

/* Once, however many boundaries there are. */
static void note_old_version(struct pd_policy *policy)
{
	vec_each(boundary, &policy->boundaries)
		if (pd_lint_version(&policy->diagnostics, &(*boundary)->model))
			return;
}

static void print_boundaries(const struct pd_policy *policy)
{
	vec_each(boundary, &policy->boundaries) {
		const struct pd_model *model = &(*boundary)->model;
		size_t rules = count_written_rules(model), expectations = model->spec->expectations.count;

		pd_print_line("%s: ok, %zu %s, %zu %s met", model->name, rules,
		              pd_plural(rules, "rule", "rules"), expectations,
		              pd_plural(expectations, "expectation", "expectations"));
	}
}

/* Reads the operands that hold launchers, and lists the others. Returns whether there were any of the first.
 */
static bool take_launchers(struct pd_policy *policy, const struct pd_call *call,
                           struct pd_launchers *launchers, struct pd_strings *others)
{
	AUTO_SOURCE_FILES struct pd_source_files files = {0};

	for (size_t i = 0; i < (size_t)call->count; i++) {
		if (pd_holds_launchers(call->operands[i]))
			pd_policy_list_path(policy, call->operands[i], &files);
		else
			vec_push(others, pd_strdup(call->operands[i]));
	}
	vec_each(file, &files)
		pd_launchers_add_file(policy->parser, file, launchers);
	return others->count < (size_t)call->count;
}

static void print_summary(const struct pd_policy *policy, const struct pd_launchers *launchers,
                          bool any_launchers)
{
	print_boundaries(policy);
	if (any_launchers)
		pd_print_line("launchers: ok, %zu %s", launchers->count,
		              pd_plural(launchers->count, "path", "paths"));
	else if (!policy->boundaries.count)
		pd_print_line("no boundaries");
}

static struct json_object *describe(const struct pd_policy *policy, const struct pd_launchers *launchers)
{
	struct json_object *result = json_object_new_object();
	struct json_object *boundaries = pd_json_add_array(result, "boundaries");

	vec_each(boundary, &policy->boundaries) {
		const struct pd_model *model = &(*boundary)->model;
		struct json_object *object = pd_json_append_object(boundaries);

		pd_json_add_text(object, "name", model->name);
		pd_json_add_text(object, "file", model->at.source->name);
		pd_json_add_number(object, "rules", count_written_rules(model));
		pd_json_add_number(object, "expectations", model->spec->expectations.count);
	}
	pd_launchers_add_json(result, launchers);
	json_object_object_add(result, "diagnostics", pd_diagnostics_json(&policy->diagnostics));
	return result;
}

enum pd_exit pd_command_check(struct pd_call *call)
{
	const char *log = NULL;
	bool json = false, strict = false;
	const struct pd_option options[] = {
	        {"strict", "exit with 1 on a warning", .flag = &strict},
	        {"replay", "list the events of a `log --json` that would now get another verdict",
	         .value = &log, .value_name = "LOG"},
	        PD_OPTION_JSON(&json),
	        {0},
	};
	AUTO_HOST struct pd_host *host = NULL;
	AUTO_POLICY struct pd_policy *policy = NULL;
	AUTO_JSON struct json_object *result = NULL;
	AUTO_LAUNCHERS struct pd_launchers launchers = {0};
	AUTO_STRINGS struct pd_strings paths = {0};
	enum pd_exit status;
	bool any_launchers;

	pd_call_parse(call, options, 1, PD_ANY_NUMBER);
	host = pd_host_new();
	policy = pd_policy_new(host, &(struct pd_policy_options){.workdir = PD_ANY_WORKDIR, .lint = true});
	any_launchers = take_launchers(policy, call, &launchers, &paths);
	status = pd_policy_examine(policy, paths.items, paths.count, PD_ANY_WORKDIR);
	status = status ?: pd_policy_link(policy, &(struct pd_image){0});
	if (!status)
		note_old_version(policy);
	if (json)
		result = describe(policy, &launchers);
	else
		pd_diagnostics_print(&policy->diagnostics);
	/* The rules are compiled, and the log tells of what tasks really reached. */
	host->as_tasks_see_it = true;
	if (!status && log)
		status = pd_replay(policy, host, log, result);
	else if (!status && !json)
		print_summary(policy, &launchers, any_launchers);
	if (!status && strict && policy->diagnostics.count[PD_SEVERITY_WARNING])
		status = PD_EXIT_FINDING;
	if (json) {
		pd_json_add_bool(result, "ok", !status);
		pd_json_print(result);
	}
	return status;
}
