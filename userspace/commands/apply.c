// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/commands/default_files.h"
#include "userspace/commands/policy_files.h"
#include "userspace/loader/change.h"
#include "userspace/loader/commit.h"
#include "userspace/loader/requirements.h"
#include "userspace/output/block_text.h"
#include "userspace/recovery/quarantine.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"

struct apply_request {
	bool prune, dry_run, confine_self, boot, with_defaults, json;
};

/* One boundary's part in the change. Either block may be NULL. */
struct step {
	const struct pd_block *before, *after;
};

struct plan {
	struct step *items;
	size_t count, capacity;
};

static void plan_change(const struct pd_policy *policy, bool prune, struct pd_change *change,
                        struct plan *plan)
{
	vec_each(boundary, &policy->boundaries) {
		const struct pd_block *block = (*boundary)->block;

		vec_push(plan, (struct step){pd_change_find(change, pd_block_name(block)), block});
		pd_change_put(change, block);
	}
	for (const struct pd_block *block = NULL; prune && (block = pd_live_next(&change->live, block));) {
		const char *name = pd_block_name(block);

		if (!strncmp(name, PD_RESERVED_PREFIX, strlen(PD_RESERVED_PREFIX)) ||
		    pd_policy_find(policy, name))
			continue;
		vec_push(plan, (struct step){block, NULL});
		pd_change_remove(change, name);
	}
}

static const char *action_of(const struct step *step, bool done)
{
	if (!step->before)
		return done ? "added" : "would add";
	if (!step->after)
		return done ? "removed" : "would remove";
	if (pd_block_equal(step->before, step->after))
		return "unchanged";
	return done ? "replaced" : "would replace";
}

static void print_difference(const struct step *step)
{
	AUTO_STRINGS struct pd_strings removed = {0}, added = {0};

	pd_block_difference(step->before, step->after, &removed);
	pd_block_difference(step->after, step->before, &added);
	vec_each(line, &removed) {
		pd_print_in(stdout, PD_RED, "  - %s", *line);
		putchar('\n');
	}
	vec_each(line, &added) {
		pd_print_in(stdout, PD_GREEN, "  + %s", *line);
		putchar('\n');
	}
	if (!removed.count && !added.count)
		puts("  (the same rules: their places, or something looked up on the host, changed)");
}

static void print_outcome(const struct apply_request *request, const struct pd_change *change,
                          const struct plan *plan)
{
	size_t audited = 0, count = change->blocks.count;

	vec_each(step, plan) {
		const struct pd_block *block = step->after ?: step->before;
		bool audit_mode = step->after && step->after->flags & PD_BLOCK_AUDIT_MODE;

		pd_print_line("%s %s%s", action_of(step, !request->dry_run), pd_block_name(block),
		              audit_mode ? " (audit mode: it denies nothing)" : "");
		if (request->dry_run && step->after && !pd_block_equal(step->before, step->after))
			print_difference(step);
	}
	if (change->loaded_programs && change->live.image)
		puts("attached this build's programs in place of the earlier ones");
	vec_each(block, &change->blocks)
		audited += !!((*block)->flags & PD_BLOCK_AUDIT_MODE);
	pd_print_in(stdout, request->dry_run ? PD_BOLD : PD_GREEN,
	            request->dry_run ? "dry run" : "enforcing");
	printf(": %zu %s", count, pd_plural(count, "boundary", "boundaries"));
	if (audited)
		printf(" (%zu in audit mode)", audited);
	printf(", %zu %s\n", change->instances, pd_plural(change->instances, "instance", "instances"));
}

static void add_difference(struct json_object *json, const char *key, const struct pd_block *block,
                           const struct pd_block *other)
{
	AUTO_STRINGS struct pd_strings difference = {0};

	pd_block_difference(block, other, &difference);
	pd_json_add_strings(json, key, &difference);
}

static void print_json(const struct apply_request *request, const struct pd_change *change,
                       const struct plan *plan)
{
	AUTO_JSON struct json_object *json = json_object_new_object();
	struct json_object *changes = pd_json_add_array(json, "changes");

	vec_each(step, plan) {
		struct json_object *entry = pd_json_append_object(changes);

		pd_json_add_text(entry, "boundary", pd_block_name(step->after ?: step->before));
		pd_json_add_text(entry, "change", action_of(step, true));
		pd_json_add_text(entry, "mode", pd_block_mode(step->after ?: step->before));
		if (!request->dry_run)
			continue;
		add_difference(entry, "removed", step->before, step->after);
		add_difference(entry, "added", step->after, step->before);
	}
	pd_json_add_bool(json, "dry_run", request->dry_run);
	if (!request->dry_run)
		pd_json_add_bool(json, "enforcing", change->live.image || change->published);
	pd_json_add_bool(json, "loaded_programs", change->loaded_programs);
	pd_json_add_number(json, "boundaries", change->blocks.count);
	pd_json_add_number(json, "instances", change->instances);
	pd_json_print(json);
}

static int apply_policy(const struct apply_request *request, const struct pd_policy *policy)
{
	AUTO_QUARANTINES struct pd_quarantines quarantines = {0};
	AUTO_CHANGE struct pd_change change = {.confine_self = request->confine_self};
	struct plan plan = {0};
	int result = 0;
	bool idle;

	vec_each(boundary, &policy->boundaries)
		if ((*boundary)->model.spec->run.present)
			pd_print_warning("%s: only `paddock run` enforces the `run` block and its limits",
			                 (*boundary)->model.name);
	/* A host with no boundary is spared the hooks, and boots cleanly even if it could not run them. */
	idle = request->boot && !policy->boundaries.count && !request->prune && !pd_quarantines_stored();
	if (!idle)
		result = pd_change_begin(&change) ?: pd_quarantines_restore(&change, &quarantines);
	if (result)
		return result;
	plan_change(policy, request->prune, &change, &plan);
	vec_each(quarantine, &quarantines)
		if (quarantine->block)
			vec_push(&plan, (struct step){NULL, quarantine->block});
	idle = !change.blocks.count && !change.live.image;
	if (!idle)
		result = request->dry_run ? pd_change_check(&change) : pd_change_commit(&change);
	/* Whoever reads the output may be slow, and must not hold up other changes. */
	pd_change_unlock(&change);
	if (!result && request->json)
		print_json(request, &change, &plan);
	else if (!result && idle)
		puts("no boundaries were found, so nothing was loaded");
	else if (!result)
		print_outcome(request, &change, &plan);
	vec_free(&plan);
	return result;
}

static enum pd_exit apply_paths(const struct apply_request *request, char *const *paths, size_t count)
{
	AUTO_HOST struct pd_host *host = pd_host_new();
	AUTO_POLICY struct pd_policy *policy = pd_policy_new(host, &(struct pd_policy_options){.lint = true});

	return pd_policy_load(policy, paths, count) ?: pd_exit_status(apply_policy(request, policy));
}

enum pd_exit pd_command_apply(struct pd_call *call)
{
	AUTO_STRINGS struct pd_strings paths = {0};
	struct apply_request request = {0};
	const struct pd_option options[] = {
	        {"prune", "also remove the loaded boundaries that the files do not have",
	         .flag = &request.prune},
	        {"dry-run", "show what would change, and change nothing", .flag = &request.dry_run,
	         .letter = 'n'},
	        {"with-defaults", "take the default directories as well as the paths",
	         .flag = &request.with_defaults},
	        {"confine-self", "go ahead even if this confines the caller's own cgroup",
	         .flag = &request.confine_self},
	        {"boot", "do nothing if the kernel's command line has paddock=off", .flag = &request.boot},
	        PD_OPTION_JSON(&request.json),
	        {0},
	};
	enum pd_exit status = PD_EXIT_DONE;

	pd_call_parse(call, options, 0, PD_ANY_NUMBER);
	if (request.boot && pd_switched_off_at_boot()) {
		pd_print_warning("paddock=off is on the kernel's command line, so nothing is applied");
		return PD_EXIT_DONE;
	}
	for (size_t i = 0; i < call->count; i++)
		vec_push(&paths, pd_strdup(call->operands[i]));
	if (!call->count || request.with_defaults)
		status = pd_exit_status(pd_default_files(&paths));
	if (!status)
		status = apply_paths(&request, paths.items, paths.count);
	/* One bad boundary file must not set a quarantined workload free. */
	if (status && request.boot && !request.dry_run)
		pd_quarantines_restore_alone();
	return pd_quarantines_complain() && !status ? PD_EXIT_FINDING : status;
}
