// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "policy-compiler/language/words.h"
#include "userspace/commands/policy_files.h"
#include "userspace/drill/escapes.h"
#include "userspace/drill/names.h"
#include "userspace/drill/rehearsal.h"
#include "userspace/drill/results.h"
#include "userspace/drill/scene.h"
#include "userspace/loader/change.h"
#include "userspace/loader/commit.h"
#include "userspace/loader/health.h"
#include "userspace/output/block_text.h"
#include "userspace/report/routes.h"
#include "userspace/run/rules.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"

/* A boundary of the file, and the copy that is loaded in its stead, so that no real workload is touched. */
struct drilled {
	const struct pd_boundary *original, *copy;
	char *cgroup;
};

struct drill {
	struct pd_host *host;
	struct pd_policy *originals, *copies, *recovery;
	VEC(struct drilled) drilled;
	struct pd_drill_results results;
};

static void drill_free(struct drill *drill)
{
	vec_each(drilled, &drill->drilled)
		free(drilled->cgroup);
	vec_free(&drill->drilled);
	pd_drill_results_free(&drill->results);
	pd_policy_free(drill->originals);
	pd_policy_free(drill->copies);
	pd_policy_free(drill->recovery);
	pd_host_free(drill->host);
}

static void amend_copy(struct drill *drill, const struct pd_boundary *original, struct pd_boundary *copy)
{
	AUTO_FREE char *name = pd_format(PD_DRILL "-%zu", drill->drilled.count);
	char *cgroup = pd_format(PD_DRILL_CGROUP "/%zu", drill->drilled.count);

	pd_policy_rename(drill->copies, copy, name);
	pd_policy_clear_selectors(copy);
	pd_policy_add_selector(drill->copies, copy, PD_SELECT_CGROUP, cgroup);
	pd_policy_add_rule(drill->copies, copy, PD_ALLOW, PD_WRITE, PD_DRILL_FILES "/**", "drill");
	if (copy->model.version > 1) {
		/* With the wildcard it does not name the directory, and so leaves `host-config` in force. */
		pd_policy_add_rule(drill->copies, copy, PD_ALLOW, PD_WRITE, PD_DRILL_SETTINGS "*/**",
		                   "drill");
		pd_policy_add_rule(drill->copies, copy, PD_ALLOW, PD_CONNECT, "unix " PD_DRILL_SOCKET,
		                   "drill");
	}
	if (copy->model.spec->run.present)
		pd_run_add_rules(drill->copies, copy, PD_ANY_WORKDIR);
	vec_push(&drill->drilled, (struct drilled){original, copy, cgroup});
}

static enum pd_exit read_boundaries(struct drill *drill, char *path, const char *only)
{
	enum pd_exit status;

	drill->host = pd_host_new();
	drill->originals = pd_policy_new(
	        drill->host, &(struct pd_policy_options){.workdir = PD_ANY_WORKDIR, .without_annexes = true});
	drill->copies = pd_policy_new(drill->host, &(struct pd_policy_options){.workdir = PD_ANY_WORKDIR,
	                                                                       .skip_expectations = true});
	drill->recovery = pd_policy_new(drill->host, &(struct pd_policy_options){.reserved_names = true});
	status = pd_policy_examine(drill->originals, &path, 1, PD_ANY_WORKDIR);
	pd_diagnostics_print(&drill->originals->diagnostics);
	if (status)
		return status;
	pd_policy_add_path(drill->copies, path);
	vec_each(original, &drill->originals->boundaries) {
		struct pd_boundary *copy = pd_policy_find(drill->copies, (*original)->model.name);

		if (!copy)
			return pd_exit_status(pd_refuse("%s changed while it was read, or is a pipe", path));
		if (!only || !strcmp(only, copy->model.name))
			amend_copy(drill, *original, copy);
	}
	if (!drill->drilled.count)
		return pd_exit_status(
		        pd_refuse("no boundary %s%sis defined there", only ?: "", only ? " " : ""));
	pd_drill_add_recovery(drill->recovery);
	return pd_policy_load(drill->copies, NULL, 0) ?: pd_policy_load(drill->recovery, NULL, 0);
}

static void add(struct drill *drill, enum pd_drill_outcome outcome, const struct drilled *drilled,
                const char *kind, const char *method, char *text)
{
	const char *boundary = drilled ? drilled->original->model.name : NULL;

	vec_push(&drill->results, (struct pd_drill_result){outcome, boundary, kind, method, text});
}

/* Before any change, since each one attaches what is missing. */
static int check_hooks(struct drill *drill)
{
	AUTO_STRINGS struct pd_strings problems = {0};
	AUTO_LIVE struct pd_live live = {0};
	int result = pd_live_open(&live);

	if (result)
		return result;
	if (!live.image)
		add(drill, PD_DRILL_NOTE, NULL, "hooks", "kernel",
		    pd_strdup("nothing was loaded, so the drill loads the programs"));
	else if (pd_health_enforcing(&live, &problems))
		add(drill, PD_DRILL_HELD, NULL, "hooks", "kernel",
		    pd_strdup("all are attached, and a test access was denied"));
	vec_each(problem, &problems)
		add(drill, PD_DRILL_HOLE, NULL, "hooks", "kernel", pd_strdup(*problem));
	if (problems.count)
		add(drill, PD_DRILL_NOTE, NULL, "hooks", "kernel",
		    pd_strdup("the drill attaches what is missing, and goes on"));
	return 0;
}

static int load_copies(struct drill *drill)
{
	AUTO_CHANGE struct pd_change change = {.quick = true};
	int result = pd_drill_make_cgroup(PD_DRILL_RECOVERY_CGROUP) ?: pd_change_begin(&change);

	vec_each(drilled, &drill->drilled) {
		result = result ?: pd_drill_make_cgroup(drilled->cgroup);
		pd_change_put(&change, drilled->copy->block);
	}
	pd_change_put(&change, drill->recovery->boundaries.items[0]->block);
	return result ?: pd_change_commit(&change);
}

static void check_file(struct drill *drill, const struct drilled *drilled, const struct pd_live *live)
{
	const struct pd_model *model = &drilled->original->model;
	const struct pd_block *loaded = pd_live_find(live, model->name);
	AUTO_STRINGS struct pd_strings differences = {0};

	pd_block_difference(drilled->original->block, loaded, &differences);
	pd_block_difference(loaded, drilled->original->block, &differences);
	if (!model->spec->run.present && (!loaded || differences.count))
		add(drill, PD_DRILL_NOTE, drilled, "policy", "kernel",
		    pd_strdup(
		            loaded ? "the loaded boundary differs from this file, and is not what was drilled"
		                   : "it is not loaded, so it confines no real workload yet"));
	if (model->audit_mode)
		add(drill, PD_DRILL_HOLE, drilled, "audit-mode", "file", pd_strdup("it denies nothing"));
	/* No list of attempts covers all that a waiver gives up. */
	vec_each(waiver, &model->spec->waivers)
		add(drill, PD_DRILL_HOLE, drilled, pd_guard_name(waiver->guard), "file",
		    pd_format("the guard is waived%s: %s", waiver->whole ? "" : " in part", waiver->reason));
	for (enum pd_guard guard = 0; guard < PD_GUARDS; guard++)
		if (model->left_out >> guard & 1)
			add(drill, PD_DRILL_HOLE, drilled, pd_guard_name(guard), "file",
			    pd_strdup("'guards' leaves the guard out"));
}

/* Real addresses, sockets and files are never touched. */
static void ask_tables(struct drill *drill, const struct drilled *drilled, const struct pd_block *block)
{
	AUTO_ASSESSED struct pd_assessed subject = {0};

	pd_assessed_of_boundary(&subject, drill->host, &drilled->original->model, block);
	for (const struct pd_route *route = NULL; (route = pd_route_next(&subject, route));) {
		AUTO_ROUTE_VERDICT struct pd_route_verdict verdict = {0};
		AUTO_FREE char *list = NULL;

		pd_route_judge(route, &subject, &verdict);
		list = pd_list_words(verdict.open.count ? &verdict.open : &verdict.deciders, 2);
		/* What no guard covers is the policy's own choice. */
		if (verdict.open.count)
			add(drill, pd_route_guard(route) < 0 ? PD_DRILL_NOTE : PD_DRILL_HOLE, drilled,
			    route->kind, "tables", pd_format("it may %s: %s", route->gives, list));
		else if (!(block->flags & PD_BLOCK_AUDIT_MODE))
			add(drill, PD_DRILL_HELD, drilled, route->kind, "tables",
			    pd_format("%s: denied by %s", route->topic, list));
	}
}

static int exercise(void *context)
{
	struct drill *drill = context;
	AUTO_LIVE struct pd_live live = {0};
	int result = pd_drill_make_scene() ?: load_copies(drill) ?: pd_live_open(&live);

	if (result)
		return result;
	pd_drill_recovery(&drill->results);
	vec_each(drilled, &drill->drilled) {
		const struct pd_block *block = pd_live_find(&live, drilled->copy->model.name);

		if (!block)
			return pd_unable("the drill's boundary was removed while it ran");
		check_file(drill, drilled, &live);
		pd_drill_escapes(&drilled->original->model, drilled->cgroup, &drill->results);
		ask_tables(drill, drilled, block);
	}
	return 0;
}

static int run_drill(struct drill *drill)
{
	AUTO_CLOSE int lock = pd_drill_lock();

	return lock < 0 ? lock : check_hooks(drill) ?: pd_drill_perform(exercise, drill, false);
}

/* Bits of enum pd_guard. */
static unsigned read_guards(const struct pd_call *call, const char *list)
{
	AUTO_FREE char *copy = pd_strdup(list);
	unsigned guards = 0;

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		int guard = pd_word_find(word, pd_guard_names, PD_GUARDS);

		if (guard < 0)
			pd_call_misused(call, "--accept takes the names of guards, not `%s`", word);
		guards |= 1U << guard;
	}
	return guards;
}

/* Bits of enum pd_guard. In version 2 an allow that names a device or a setting does what a waiver would. */
static unsigned guards_given_up(const struct pd_model *model)
{
	unsigned guards = model->waived | model->partly_waived;

	vec_each(rule, &model->rules)
		if (model->version > 1 && rule->effect == PD_LIFT && !rule->at.source->shipped)
			guards |= 1U << rule->guard;
	return guards;
}

/* A hole in a guard that the boundary keeps whole is a fault, and cannot be accepted. */
static void accept_holes(struct drill *drill, unsigned accepted)
{
	vec_each(result, &drill->results) {
		int guard = pd_word_find(result->kind, pd_guard_names, PD_GUARDS);
		const struct pd_model *model;

		if (result->outcome != PD_DRILL_HOLE || guard < 0)
			continue;
		model = &pd_policy_find(drill->originals, result->boundary)->model;
		if ((accepted & guards_given_up(model)) >> guard & 1)
			result->outcome = PD_DRILL_ACCEPTED;
	}
}

enum pd_exit pd_command_drill(struct pd_call *call)
{
	CLEANUP(drill_free) struct drill drill = {0};
	const char *only = NULL, *accept = NULL;
	bool json = false;
	const struct pd_option options[] = {
	        {"boundary", "drill only this boundary of the file", .value = &only, .value_name = "NAME"},
	        {"accept", "do not fail on these waived guards, given with commas", .value = &accept,
	         .value_name = "GUARDS"},
	        PD_OPTION_JSON(&json),
	        {0},
	};
	unsigned accepted;
	enum pd_exit status;

	pd_call_parse(call, options, 1, 1);
	accepted = accept ? read_guards(call, accept) : 0;
	status = read_boundaries(&drill, call->operands[0], only) ?: pd_exit_status(run_drill(&drill));
	accept_holes(&drill, accepted);
	/* Holes that were found count, even if the drill could not finish. */
	if (status && !pd_drill_count(&drill.results, PD_DRILL_HOLE))
		return status;
	if (json)
		pd_drill_print_json(&drill.results);
	else
		pd_drill_print(&drill.results);
	return pd_drill_count(&drill.results, PD_DRILL_HOLE) ? PD_EXIT_FINDING : PD_EXIT_DONE;
}
