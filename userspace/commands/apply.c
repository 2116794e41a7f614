// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/commands/apply_boot.h"
#include "userspace/commands/apply_launchers.h"
#include "userspace/commands/apply_refresh.h"
#include "userspace/commands/default_files.h"
#include "userspace/commands/policy_files.h"
#include "userspace/loader/requirements.h"
#include "userspace/system/host.h"
#include "userspace/versions/store.h"
#include "userspace/versions/unapplied.h"

static int forget_unapplied(const struct pd_apply_request *request, const struct pd_snapshot *applied)
{
	AUTO_JSON struct json_object *earlier = pd_unapplied_read(), *left = json_object_new_object();

	json_object_object_foreach(earlier, path, sentence) {
		if (!request->prune && !request->with_defaults && !pd_snapshot_holds(applied, path))
			json_object_object_add(left, path, json_object_get(sentence));
	}
	return pd_unapplied_write(left);
}

static void store_versions(struct pd_host *host, const struct pd_source_files *files,
                           const struct pd_change *change)
{
	vec_each(file, files) {
		AUTO_SNAPSHOT struct pd_snapshot snapshot = {0};

		/* Only a file that is read alone shows all that it includes, since a policy reads a rule set
		 * once. */
		pd_policy_free(pd_snapshot_parse(host, &snapshot, file, NULL));
		pd_version_store(&snapshot);
	}
	pd_versions_tidy(change);
}

static int apply_policy(const struct pd_apply_request *request, struct pd_host *host,
                        const struct pd_policy *policy, const struct pd_source_files *files,
                        const struct pd_snapshot *read, const struct pd_launcher_files *launchers)
{
	AUTO_PLAN struct pd_plan plan = {.request = request};
	int result;

	pd_warn_of_run_blocks(policy);
	result = pd_plan_begin(&plan, !policy->boundaries.count);
	if (result)
		return result;
	pd_launcher_files_put(launchers, &plan.change.launchers);
	vec_each(boundary, &policy->boundaries)
		pd_plan_put(&plan, (*boundary)->block);
	result = pd_plan_carry_out(&plan);
	if (result)
		return result;
	if (!request->dry_run) {
		store_versions(host, files, &plan.change);
		vec_each(step, &plan.steps)
			if (!step->after)
				pd_versions_note_removal(pd_block_name(step->before));
		forget_unapplied(request, read);
		pd_launcher_files_forget_mended(launchers);
	}
	pd_plan_report(&plan);
	return 0;
}

static enum pd_exit apply_all_or_none(const struct pd_apply_request *request, struct pd_host *host,
                                      struct pd_policy *policy, const struct pd_source_files *files)
{
	AUTO_SNAPSHOT struct pd_snapshot read = {0};
	AUTO_LAUNCHER_FILES struct pd_launcher_files launchers = {0};
	enum pd_exit status;

	pd_launcher_files_read(&launchers, host, true);
	/* What is stored must be what was compiled, even if a file changes meanwhile. */
	pd_snapshot_push(host, &read);
	vec_each(file, files)
		pd_policy_add_file(policy, file);
	status = pd_policy_load(policy, NULL, 0);
	if (launchers.faults.count)
		status = PD_EXIT_BAD_INPUT;
	status = status ?: pd_exit_status(apply_policy(request, host, policy, files, &read, &launchers));
	pd_snapshot_pop(host);
	return status;
}

static enum pd_exit apply_paths(const struct pd_apply_request *request, char *const *paths, size_t count)
{
	AUTO_HOST struct pd_host *host = pd_host_new();
	AUTO_POLICY struct pd_policy *policy =
	        pd_policy_new(host, &(struct pd_policy_options){.lint = true, .forget_rules = true});
	AUTO_SOURCE_FILES struct pd_source_files files = {0};
	enum pd_exit listing = PD_EXIT_DONE;

	for (size_t i = 0; i < count; i++)
		pd_policy_list_path(policy, paths[i], &files);
	if (request->with_defaults)
		listing = pd_exit_status(pd_default_files(policy, &files));
	/* Pruning would take a bad file's boundaries for unwanted, so a reload is all or none too. */
	if (!request->boot || request->prune)
		return listing ?: apply_all_or_none(request, host, policy, &files);
	pd_diagnostics_print(&policy->diagnostics);
	return pd_apply_each(request, host, &files) ?: listing;
}

enum pd_exit pd_command_apply(struct pd_call *call)
{
	struct pd_apply_request request = {0};
	const struct pd_option options[] = {
	        {"prune", "also remove the loaded boundaries that the files do not have",
	         .flag = &request.prune},
	        {"dry-run", "show what would change, and change nothing", .flag = &request.dry_run,
	         .letter = 'n'},
	        {"with-defaults", "take the default directories as well as the paths",
	         .flag = &request.with_defaults},
	        {"confine-self", "go ahead even if this confines the caller's own cgroup",
	         .flag = &request.confine_self},
	        {"boot", "let a bad file cost only itself, and do nothing under paddock=off",
	         .flag = &request.boot},
	        {"refresh", "read no boundary files, but look up again what has changed on the host",
	         .flag = &request.refresh},
	        PD_OPTION_JSON(&request.json),
	        {0},
	};
	enum pd_exit status;

	pd_call_parse(call, options, 0, PD_ANY_NUMBER);
	if (request.refresh &&
	    (call->count || request.prune || request.with_defaults || request.boot || request.json))
		pd_call_misused(call,
		                "--refresh takes no paths, and goes only with --dry-run and --confine-self");
	for (size_t i = 0; i < (size_t)call->count; i++)
		if (pd_holds_launchers(call->operands[i]))
			pd_call_misused(
			        call,
			        "launchers are not given as paths: every apply reads " PD_LOCAL_LAUNCHERS);
	if (request.refresh)
		return pd_apply_refresh(&request);
	if (request.boot && pd_switched_off_at_boot()) {
		pd_print_warning("paddock=off is on the kernel's command line, so nothing is applied");
		return PD_EXIT_DONE;
	}
	request.with_defaults |= !call->count;
	status = apply_paths(&request, call->operands, call->count);
	/* No failure of the boundaries may set a quarantined workload free. */
	if (status && request.boot && !request.dry_run)
		pd_quarantines_restore_alone();
	return pd_quarantines_complain() && !status ? PD_EXIT_FINDING : status;
}
