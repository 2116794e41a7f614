// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/survey.h"

#include "policy-compiler/host/facts.h"
#include "policy-compiler/tables/launcher_index.h"
#include "policy-compiler/tables/roster.h"
#include "userspace/loader/health.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/requirements.h"
#include "userspace/loader/slow_paths.h"
#include "userspace/output/block_text.h"
#include "userspace/output/output.h"
#include "userspace/status/programs.h"
#include "userspace/status/aliases.h"
#include "userspace/status/crowded_out.h"
#include "userspace/status/rules.h"
#include "userspace/status/selectors.h"
#include "userspace/status/tenants.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/host.h"

#include <sys/pidfd.h>

void pd_survey_drift(struct pd_host *host, const struct pd_block *block, struct pd_strings *drift)
{
	for (const char *fact = NULL; (fact = pd_block_note(block, PD_NOTE_FACT, fact));) {
		char *change = pd_fact_check(host, fact);

		if (change)
			vec_push(drift, change);
	}
	pd_alias_drift(host, block, drift);
	if (pd_block_selects_by_annotation(block) && !pd_oci_hook_installed())
		vec_push(drift,
		         pd_strdup("the OCI hook, which binds its containers, is no longer installed"));
}

static void add_boundaries(struct pd_survey *survey)
{
	AUTO_HOST struct pd_host *host = pd_host_new();
	struct pd_rule_survey rules = {&survey->live, host, .unmatched = &survey->unmatched};

	for (const struct pd_block *block = NULL; (block = pd_live_next(&survey->live, block));) {
		struct pd_surveyed boundary = {.block = block, .counters = pd_live_counters(block->id)};

		pd_survey_drift(host, block, &boundary.drift);
		vec_each(change, &boundary.drift)
			vec_push(&survey->problems, pd_format("boundary %s must be applied again: %s",
			                                      pd_block_name(block), *change));
		if (pd_block_names_pods(block) && !pd_live_find(&survey->live, PD_ROSTER))
			vec_push(&survey->problems,
			         pd_format("boundary %s names pods, and the Kubernetes agent has listed none",
			                   pd_block_name(block)));
		pd_survey_selectors(&survey->live, block, &survey->instances, &survey->unmatched);
		pd_survey_rules(&rules, block, &survey->instances);
		vec_push(&survey->boundaries, boundary);
	}
}

/* Boundaries are listed in the order of their blocks in the image. */
static int compare_block(const void *block, const void *entry)
{
	const void *other = ((const struct pd_surveyed *)entry)->block;

	return (block > other) - (block < other);
}

static void assign_instances(struct pd_survey *survey)
{
	vec_each(instance, &survey->instances) {
		struct pd_surveyed *boundary =
		        bsearch(instance->block, survey->boundaries.items, survey->boundaries.count,
		                sizeof(*boundary), compare_block);

		if (boundary)
			vec_push(&boundary->instances, instance);
		else
			vec_push(&survey->problems,
			         pd_format("more than %d boundaries stack on %s, so it is denied everything",
			                   PD_MAX_STACKED, instance->path));
	}
}

static void add_if_holder(struct pd_survey *survey, int passes, pid_t pid)
{
	AUTO_CLOSE int process = pidfd_open(pid, 0);
	struct pd_pass_holder holder = {.pid = pid};
	AUTO_FREE char *comm_path = NULL;
	struct pd_pass pass;

	if (process < 0 || bpf_map_lookup_elem(passes, &process, &pass) || !pass.held)
		return;
	comm_path = pd_format("/proc/%d/comm", pid);
	if (pd_file_read(AT_FDCWD, comm_path, 256, &holder.comm) ||
	    pd_cgroup_path_of_process(pid, &holder.cgroup)) {
		free(holder.comm);
		return;
	}
	if (*holder.comm)
		holder.comm[strlen(holder.comm) - 1] = '\0';
	vec_push(&survey->holders, holder);
}

static void add_holders(struct pd_survey *survey)
{
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_CLOSE int passes = pd_map_open("passes");

	pd_directory_list(AT_FDCWD, "/proc", &names);
	vec_each(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid > 0)
			add_if_holder(survey, passes, pid);
	}
}

static void add_lacks(struct pd_survey *survey)
{
	for (const struct pd_requirement *requirement = pd_requirements; requirement->name; requirement++) {
		char *lack = requirement->lack();

		if (lack)
			vec_push(&survey->problems, lack);
	}
}

static void add_quarantines(struct pd_survey *survey)
{
	pd_quarantines_find(&survey->live, &survey->quarantines);
	vec_each(quarantine, &survey->quarantines) {
		char *problem = pd_quarantine_problem(quarantine);

		if (problem)
			vec_push(&survey->problems, problem);
	}
}

/* Only the survey has these: they tell of the past, and must not keep a unit from starting for ever. */
static void add_failed_open(struct pd_survey *survey, uint64_t count, const char *unreadable)
{
	if (count)
		vec_push(&survey->problems,
		         pd_format("%ju %s allowed without a verdict, because the kernel could not read %s; "
		                   "the count stays until a reboot or `paddock unload`",
		                   (uintmax_t)count, pd_plural(count, "check was", "checks were"),
		                   unreadable));
}

static int add_policy(struct pd_survey *survey)
{
	AUTO_STRINGS struct pd_strings known_already = {0};
	int result = pd_instances_find(survey->live.image, &survey->instances);

	if (result)
		return result;
	survey->hooks = pd_hooks_inspect(survey->live.image->flags, &known_already);
	pd_slow_paths(&survey->notes);
	add_boundaries(survey);
	assign_instances(survey);
	add_holders(survey);
	pd_image_launchers(survey->live.image, &survey->launchers);
	pd_survey_programs(&survey->instances, &survey->notes);
	return pd_survey_crowded_out(survey->live.image, &survey->unmatched);
}

int pd_survey_take(struct pd_survey *survey)
{
	int result = pd_live_open(&survey->live);

	if (result)
		return result;
	survey->enforcing = pd_health_enforcing(&survey->live, &survey->problems);
	if (!survey->enforcing)
		add_lacks(survey);
	add_failed_open(survey, survey->live.failed_open.unreadable_index, "the policy's index");
	add_failed_open(survey, survey->live.failed_open.unreadable_selectors, "the policy's selectors");
	if (survey->live.unnoted_unmounts)
		vec_push(
		        &survey->problems,
		        pd_format(
		                "the kernel had no room to remember %ju of the host's unmounts, so `host` rules may miss a container that still has such a directory; the count stays until a reboot or `paddock unload`",
		                (uintmax_t)survey->live.unnoted_unmounts));
	add_quarantines(survey);
	pd_survey_loading(&survey->live, &survey->problems);
	result = survey->live.image ? add_policy(survey) : 0;
	if (!result)
		pd_survey_tenants(&survey->live, &survey->instances, &survey->problems, &survey->notes);
	return result;
}

void pd_survey_free(struct pd_survey *survey)
{
	vec_each(boundary, &survey->boundaries) {
		vec_free(&boundary->instances);
		pd_strings_free(&boundary->drift);
	}
	vec_each(holder, &survey->holders) {
		free(holder->comm);
		free(holder->cgroup);
	}
	vec_free(&survey->boundaries);
	vec_free(&survey->holders);
	pd_launchers_free(&survey->launchers);
	pd_quarantines_free(&survey->quarantines);
	pd_instances_free(&survey->instances);
	pd_unmatched_free(&survey->unmatched);
	pd_strings_free(&survey->problems);
	pd_strings_free(&survey->notes);
	pd_live_close(&survey->live);
}
