// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "policy-compiler/language/words.h"
#include "userspace/doctor/proof.h"
#include "userspace/loader/change.h"
#include "userspace/loader/commit.h"
#include "userspace/loader/health.h"
#include "userspace/loader/requirements.h"
#include "userspace/loader/slow_paths.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

enum grade {
	FINE,
	NOTE,
	FAILED,
};

/* `checks` is NULL unless JSON is wanted. */
static void report(struct json_object *checks, enum grade grade, const char *name, const char *finding,
                   const char *remedy)
{
	static const char *const words[] = {[FINE] = "ok", [NOTE] = "note", [FAILED] = "failed"};
	static const enum pd_colour colours[] = {[FINE] = PD_GREEN, [NOTE] = PD_YELLOW, [FAILED] = PD_RED};

	if (checks) {
		struct json_object *check = pd_json_append_object(checks);

		pd_json_add_text(check, "name", name);
		pd_json_add_text(check, "result", words[grade]);
		pd_json_add_text(check, "finding", finding);
		pd_json_add_text(check, "remedy", remedy);
		return;
	}
	pd_print_in(stdout, colours[grade], "%-7s", words[grade]);
	pd_print_line("%s%s%s", name, finding ? ": " : "", finding ?: "");
	if (remedy)
		pd_print_line("       to mend it: %s", remedy);
}

static bool check_requirements(struct json_object *checks)
{
	bool met = true;

	for (const struct pd_requirement *requirement = pd_requirements; requirement->name; requirement++) {
		AUTO_FREE char *lack = requirement->lack();
		AUTO_FREE char *remedy = lack ? pd_requirement_remedy(requirement) : NULL;

		report(checks, lack ? FAILED : FINE, requirement->name, lack, remedy);
		met = met && !lack;
	}
	return met;
}

static void check_surroundings(struct json_object *checks)
{
	const char *mount = pd_cgroup_mount();

	if (mount && strcmp(mount, "/sys/fs/cgroup") != 0)
		report(checks, NOTE, "hierarchy",
		       "cgroup v1 is in use too, so a container may get no v2 cgroup to select",
		       "boot with systemd.unified_cgroup_hierarchy=1");
	if (!pd_oci_hook_installed())
		report(checks, NOTE, "oci-hook",
		       "it is not installed, and only `annotation` selectors need it", NULL);
	if (pd_switched_off_at_boot())
		report(checks, NOTE, "boot",
		       "paddock=off is on the kernel's command line, so nothing was applied at boot",
		       "remove that setting before the next boot");
}

/* Only loading shows whether the kernel has every hook and accepts every program. */
static enum pd_exit try_loading(struct json_object *checks, struct pd_strings *slow)
{
	AUTO_CHANGE struct pd_change change = {.quick = true};
	int result = pd_change_begin(&change) ?: pd_change_commit(&change);

	if (!result)
		pd_slow_paths(slow);
	if (!result && !change.live.image)
		result = pd_change_unload_if_empty(&change);
	pd_change_unlock(&change);
	if (result)
		report(checks, FAILED, "enforcement", "a trial load failed",
		       "see the error on standard error");
	else
		report(checks, FINE, "enforcement",
		       "nothing is loaded, but a trial load denied a test access", NULL);
	return pd_exit_status(result);
}

/* A thorough check makes its own trial load. */
static enum pd_exit check_enforcement(struct json_object *checks, bool thorough, struct pd_strings *slow)
{
	AUTO_STRINGS struct pd_strings problems = {0};
	AUTO_LIVE struct pd_live live = {0};

	if (pd_live_open(&live)) {
		report(checks, FAILED, "enforcement", "the pinned state cannot be read",
		       "see the error on standard error");
		return PD_EXIT_UNABLE;
	}
	if (!live.image)
		return thorough ? PD_EXIT_DONE : try_loading(checks, slow);
	if (!thorough)
		pd_slow_paths(slow);
	if (pd_health_enforcing(&live, &problems))
		report(checks, FINE, "enforcement", "enforcing, as a test access was denied", NULL);
	vec_each(problem, &problems)
		report(checks, FAILED, "enforcement", *problem,
		       "`paddock apply` attaches the programs afresh");
	return problems.count ? PD_EXIT_FINDING : PD_EXIT_DONE;
}

/* Returns whether it is enforced. Evidence that belongs to no verb goes by PD_VERBS. */
static bool report_verb(struct json_object *checks, const struct pd_proof *proof, enum pd_verb verb)
{
	const char *name = verb == PD_VERBS ? "programs" : pd_verb_name(verb);
	size_t tried = 0;
	bool held = true;

	vec_each(evidence, proof) {
		tried += evidence->verb == verb && evidence->tried;
		held &= evidence->verb != verb || evidence->held;
	}
	if (held && tried) {
		AUTO_FREE char *finding = pd_format("%zu %s denied and allowed as the rules say", tried,
		                                    pd_plural(tried, "call was", "calls were"));

		report(checks, FINE, name, finding, NULL);
	}
	vec_each(evidence, proof) {
		if (evidence->verb == verb && !(evidence->tried && evidence->held))
			report(checks, evidence->held ? NOTE : FAILED, name, evidence->text, NULL);
	}
	return held;
}

static void add_evidence(struct json_object *array, const struct pd_evidence *evidence)
{
	struct json_object *item = pd_json_append_object(array);

	pd_json_add_text(item, "verb", evidence->verb == PD_VERBS ? NULL : pd_verb_name(evidence->verb));
	pd_json_add_text(item, "program", evidence->program);
	pd_json_add_text(item, "method", evidence->tried ? "tried" : "attachment");
	pd_json_add_bool(item, "ok", evidence->held);
	pd_json_add_text(item, "finding", evidence->text);
}

static enum pd_exit check_verbs(struct json_object *json, struct json_object *checks, struct pd_strings *slow)
{
	CLEANUP(pd_proof_free) struct pd_proof proof = {0};
	struct json_object *array = pd_json_add_array(json, "evidence");
	bool held = true;

	if (pd_proof_gather(&proof)) {
		report(checks, FAILED, "verbs", "they could not be tried", "see the error on standard error");
		return PD_EXIT_UNABLE;
	}
	*slow = proof.slow_paths;
	proof.slow_paths = (struct pd_strings){0};
	for (int verb = 0; verb <= PD_VERBS; verb++)
		held &= report_verb(checks, &proof, verb);
	vec_each(evidence, &proof)
		add_evidence(array, evidence);
	return held ? PD_EXIT_DONE : PD_EXIT_FINDING;
}

enum pd_exit pd_command_doctor(struct pd_call *call)
{
	AUTO_JSON struct json_object *json = json_object_new_object();
	AUTO_STRINGS struct pd_strings slow = {0};
	bool as_json = false, thorough = false;
	const struct pd_option options[] = {
	        {"thorough", "provoke a denial and an allowed call for every verb", .flag = &thorough},
	        PD_OPTION_JSON(&as_json),
	        {0},
	};
	struct json_object *checks;
	enum pd_exit status;

	pd_call_parse(call, options, 0, 0);
	checks = as_json ? pd_json_add_array(json, "checks") : NULL;
	status = check_requirements(checks) ? check_enforcement(checks, thorough, &slow) : PD_EXIT_UNABLE;
	if (thorough && status != PD_EXIT_UNABLE) {
		enum pd_exit verbs = check_verbs(json, checks, &slow);

		status = status ?: verbs;
	}
	vec_each(note, &slow)
		report(checks, NOTE, "speed", *note, NULL);
	check_surroundings(checks);
	if (as_json) {
		pd_json_add_bool(json, "ok", !status);
		pd_json_print(json);
	}
	return status;
}
