// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/policy_files.h"

#include "policy-compiler/parse/launchers.h"
#include "policy-compiler/tables/image.h"
#include "userspace/output/output.h"
#include "userspace/run/rules.h"
#include "userspace/system/files.h"
#include "userspace/users/published.h"

void pd_diagnostics_print(const struct pd_diagnostics *diagnostics)
{
	AUTO_TEXT struct pd_text text = {0};

	vec_each(diagnostic, &diagnostics->list)
		pd_diagnostic_format(&text, diagnostic, pd_wants_colour(stderr));
	if (diagnostics->omitted || pd_diagnostics_full(diagnostics))
		pd_text_printf(&text, "paddock: note: only the first %u of a kind are shown\n",
		               PD_MAX_DIAGNOSTICS);
	if (text.count)
		fputs(text.items, stderr);
}

struct json_object *pd_diagnostics_json(const struct pd_diagnostics *diagnostics)
{
	struct json_object *array = json_object_new_array();

	vec_each(diagnostic, &diagnostics->list) {
		struct json_object *object = pd_json_append_object(array);

		pd_json_add_text(object, "severity", pd_severity_name(diagnostic->severity));
		pd_json_add_text(object, "file", diagnostic->file);
		pd_json_add_number(object, "line", diagnostic->line);
		pd_json_add_number(object, "column", diagnostic->column);
		pd_json_add_text(object, "message", diagnostic->message);
		pd_json_add_text(object, "suggestion", diagnostic->suggestion);
	}
	return array;
}

char *pd_first_error(const struct pd_diagnostics *diagnostics)
{
	vec_each(error, &diagnostics->list)
		if (error->severity == PD_SEVERITY_ERROR)
			return error->file ? pd_format("%s:%u: %s", error->file, error->line, error->message)
			                   : pd_strdup(error->message);
	return pd_strdup("it has errors");
}

void pd_warn_of_run_blocks(const struct pd_policy *policy)
{
	vec_each(boundary, &policy->boundaries)
		if ((*boundary)->model.spec->run.present)
			pd_print_warning("%s: only `paddock run` enforces the `run` block and its limits",
			                 (*boundary)->model.name);
}

enum pd_exit pd_policy_status(const struct pd_policy *policy)
{
	size_t errors = policy->diagnostics.count[PD_SEVERITY_ERROR];

	if (!errors)
		return PD_EXIT_DONE;
	return errors == policy->failed_expectations ? PD_EXIT_FINDING : PD_EXIT_BAD_INPUT;
}

enum pd_exit pd_policy_examine(struct pd_policy *policy, char *const *paths, size_t count,
                               const char *workdir)
{
	for (size_t i = 0; i < count; i++)
		pd_policy_add_path(policy, paths[i]);
	vec_each(boundary, &policy->boundaries) {
		if (workdir && pd_is_published(*boundary))
			pd_published_prepare(policy, *boundary, workdir);
		else if (workdir && (*boundary)->model.spec->run.present)
			pd_run_add_rules(policy, *boundary, workdir);
	}
	pd_policy_compile(policy);
	return pd_policy_status(policy);
}

enum pd_exit pd_policy_link(struct pd_policy *policy, struct pd_image *header)
{
	AUTO_FREE const struct pd_block **blocks =
	        pd_alloc(policy->boundaries.count, sizeof(struct pd_block *));
	AUTO_LAUNCHERS struct pd_launchers launchers = {0};
	struct pd_compile_error error;

	pd_launchers_add_shipped(&launchers);
	for (size_t i = 0; i < policy->boundaries.count; i++)
		blocks[i] = policy->boundaries.items[i]->block;
	if (pd_link_header(blocks, policy->boundaries.count, &launchers, header, &error))
		pd_diagnose(&policy->diagnostics, PD_SEVERITY_ERROR, (struct pd_position){0}, "%s",
		            error.message);
	return pd_policy_status(policy);
}

enum pd_exit pd_policy_load(struct pd_policy *policy, char *const *paths, size_t count)
{
	enum pd_exit status = pd_policy_examine(policy, paths, count, NULL);

	pd_diagnostics_print(&policy->diagnostics);
	return status;
}
