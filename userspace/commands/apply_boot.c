// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/apply_boot.h"

#include "userspace/commands/apply_launchers.h"
#include "userspace/commands/policy_files.h"
#include "userspace/versions/store.h"
#include "userspace/versions/unapplied.h"

/* Where two files cannot both be applied, the one that has changed more gives way. */
enum seniority {
	UNCHANGED,
	EDITED,
	NEW, /* or it has a boundary that it did not have */
	SENIORITIES,
};

struct candidate {
	const char *path;
	struct pd_snapshot snapshot;
	struct pd_diagnostics diagnostics;
	struct pd_blocks blocks; /* once there is a fault, those of the stored version */
	enum seniority seniority;
	enum pd_exit status;
	char *fault;
	const struct pd_version *fallback;
};

struct boot {
	struct pd_host *host;
	struct pd_plan plan;
	struct pd_versions versions;
	VEC(struct candidate) candidates;
};

static void boot_free(struct boot *boot)
{
	pd_plan_free(&boot->plan);
	pd_versions_free(&boot->versions);
	vec_each(candidate, &boot->candidates) {
		pd_snapshot_free(&candidate->snapshot);
		pd_diagnostics_free(&candidate->diagnostics);
		pd_blocks_free(&candidate->blocks);
		free(candidate->fault);
	}
	vec_free(&boot->candidates);
}

/* Takes `fault` over. */
static void reject(struct candidate *candidate, enum pd_exit status, char *fault)
{
	free(candidate->fault);
	candidate->fault = fault;
	candidate->status = status;
	pd_blocks_free(&candidate->blocks);
}

static enum seniority seniority_of(const struct pd_version *version, const struct pd_snapshot *snapshot)
{
	if (!version)
		return NEW;
	vec_each(name, &snapshot->boundaries)
		if (!pd_version_defines(version, *name))
			return NEW;
	return pd_version_equals(version, snapshot) ? UNCHANGED : EDITED;
}

static void add_candidate(struct boot *boot, const struct pd_source_file *file)
{
	struct candidate candidate = {.path = file->path};
	AUTO_POLICY struct pd_policy *policy = pd_snapshot_parse(boot->host, &candidate.snapshot, file,
	                                                         &(struct pd_policy_options){.lint = true});

	if (pd_policy_compile(policy)) {
		reject(&candidate, pd_policy_status(policy), pd_first_error(&policy->diagnostics));
	} else if (candidate.snapshot.cut_short && pd_version_of(&boot->versions, &candidate.snapshot)) {
		reject(&candidate, PD_EXIT_BAD_INPUT,
		       pd_strdup("the file is empty; delete it if that is meant"));
	} else {
		pd_warn_of_run_blocks(policy);
		vec_each(boundary, &policy->boundaries)
			pd_blocks_take(&candidate.blocks, *boundary);
	}
	candidate.diagnostics = policy->diagnostics;
	policy->diagnostics = (struct pd_diagnostics){0};
	candidate.seniority =
	        seniority_of(pd_version_of(&boot->versions, &candidate.snapshot), &candidate.snapshot);
	vec_push(&boot->candidates, candidate);
}

/* A rule set fails when it is read alone. The files that include it answer for it. */
static bool is_included(const struct boot *boot, const struct candidate *candidate)
{
	const char *absolute = candidate->snapshot.files.items[0].absolute;

	if (!absolute || candidate->snapshot.boundaries.count ||
	    pd_version_of(&boot->versions, &candidate->snapshot))
		return false;
	vec_each(other, &boot->candidates)
		for (size_t i = 1; other != candidate && i < other->snapshot.files.count; i++)
			if (!strcmp(other->snapshot.files.items[i].absolute ?: "", absolute))
				return true;
	return false;
}

static const struct candidate *definer_of(const struct boot *boot, const struct candidate *asker,
                                          const struct pd_block *wanted)
{
	vec_each(candidate, &boot->candidates)
		vec_each(block, &candidate->blocks)
			if (candidate != asker && (*block)->id == wanted->id)
				return candidate;
	return NULL;
}

static void reject_if_namesake(const struct boot *boot, struct candidate *candidate)
{
	vec_each(block, &candidate->blocks) {
		const struct candidate *other = definer_of(boot, candidate, *block);

		if (other) {
			reject(candidate, PD_EXIT_BAD_INPUT,
			       pd_format("the boundary '%s' is already defined in %s", pd_block_name(*block),
			                 other->path));
			return;
		}
	}
}

/* From the newest to the most senior, which is then the only one left with its name. */
static void reject_namesakes(struct boot *boot)
{
	for (int seniority = SENIORITIES - 1; seniority >= 0; seniority--)
		for (size_t i = boot->candidates.count; i-- > 0;)
			if ((int)boot->candidates.items[i].seniority == seniority)
				reject_if_namesake(boot, &boot->candidates.items[i]);
}

/* Its errors may keep a file from being parsed, so this goes by the text. */
static bool declares(const struct pd_kept_file *file, const char *boundary)
{
	AUTO_FREE char *line = pd_format("boundary: %s", boundary);

	for (const char *found = file->content.items ?: ""; (found = strstr(found, line)); found++)
		if (strchr(" \r\n", found[strlen(line)]))
			return true;
	return false;
}

/*
 * The file may have been applied through another link, or from another place before it was put here. Once a
 * policy is loaded, whatever it lacks of such a version has been removed.
 */
static bool may_borrow(const struct boot *boot, const struct pd_version *version,
                       const struct pd_kept_file *file, const char *boundary)
{
	if (pd_version_lost(version, boundary))
		return false;
	if (file->absolute && !strcmp(file->absolute, pd_record_get(&version->record, "absolute") ?: ""))
		return true;
	return !boot->plan.change.live.image && declares(file, boundary);
}

static bool is_kin(const struct boot *boot, const struct pd_version *version, const struct pd_kept_file *file)
{
	vec_each(field, &version->record.fields)
		if (!strcmp(field->key, "boundary") && may_borrow(boot, version, file, field->value))
			return true;
	return false;
}

static const struct pd_version *last_version(const struct boot *boot, const struct candidate *candidate)
{
	const struct pd_version *last = pd_version_of(&boot->versions, &candidate->snapshot);

	if (last)
		return last;
	vec_each(version, &boot->versions)
		if (is_kin(boot, version, &candidate->snapshot.files.items[0]) &&
		    (!last || strcmp(pd_record_get(&version->record, "time"),
		                     pd_record_get(&last->record, "time")) > 0))
			last = version;
	return last;
}

static void fall_back(const struct boot *boot, struct candidate *candidate)
{
	/* An expectation may fail because of the host, and then it would fail for this version too. */
	const struct pd_policy_options options = {.skip_expectations = true};
	const struct pd_version *version = last_version(boot, candidate);
	bool own = version == pd_version_of(&boot->versions, &candidate->snapshot);
	AUTO_POLICY struct pd_policy *policy = NULL;

	if (!version || version->record.fault)
		return;
	policy = pd_version_parse(boot->host, version, &options);
	if (pd_policy_compile(policy)) {
		pd_print_error("the stored version of %s no longer compiles:", candidate->path);
		pd_diagnostics_print(&policy->diagnostics);
		return;
	}
	/* After a restart of the unit, what is loaded may be newer than what is stored. */
	vec_each(boundary, &policy->boundaries)
		if ((own || may_borrow(boot, version, &candidate->snapshot.files.items[0],
		                       (*boundary)->model.name)) &&
		    !definer_of(boot, candidate, (*boundary)->block) &&
		    !pd_live_find(&boot->plan.change.live, (*boundary)->model.name))
			pd_blocks_take(&candidate->blocks, *boundary);
	candidate->fallback = version;
	candidate->seniority = UNCHANGED;
}

static int try_to_put(struct pd_plan *plan, struct candidate *const *candidates, size_t count)
{
	VEC(struct pd_block *) blocks = {0};
	int result;

	for (size_t i = 0; i < count; i++)
		vec_each(block, &candidates[i]->blocks)
			vec_push(&blocks, *block);
	result = blocks.count ? pd_plan_try(plan, blocks.items, blocks.count) : 0;
	vec_free(&blocks);
	return result;
}

/* Each try links the whole policy, so halving finds the culprits among thousands of files in a few tries. */
static void admit(struct boot *boot, struct candidate *const *candidates, size_t count)
{
	int result = try_to_put(&boot->plan, candidates, count);
	struct candidate *culprit;

	if (!result)
		return;
	if (count > 1) {
		admit(boot, candidates, count / 2);
		admit(boot, candidates + count / 2, count - count / 2);
		return;
	}
	culprit = candidates[0];
	if (culprit->fault) {
		pd_blocks_free(&culprit->blocks);
		return;
	}
	reject(culprit, pd_exit_status(result),
	       pd_strdup(
	               "it is refused on this host or beside the other files; `paddock apply --dry-run` says why"));
	fall_back(boot, culprit);
	admit(boot, candidates, 1);
}

static void admit_all(struct boot *boot)
{
	VEC(struct candidate *) ordered = {0};

	reject_namesakes(boot);
	vec_each(candidate, &boot->candidates)
		if (candidate->fault)
			fall_back(boot, candidate);
	for (enum seniority seniority = 0; seniority < SENIORITIES; seniority++)
		vec_each(candidate, &boot->candidates)
			if (candidate->seniority == seniority)
				vec_push(&ordered, candidate);
	admit(boot, ordered.items, ordered.count);
	vec_free(&ordered);
}

static char *describe_fault(const struct boot *boot, const struct candidate *candidate, const char *path)
{
	const char *source =
	        candidate->blocks.count ? pd_record_get(&candidate->fallback->record, "path") : NULL;

	if (source && strcmp(source, path) != 0)
		return pd_format(
		        "%s was not applied at boot, and what %s said of its boundaries at %s is in force: %s",
		        path, source, pd_record_get(&candidate->fallback->record, "time"), candidate->fault);
	if (source)
		return pd_format("%s was not applied at boot, and its version of %s is in force: %s", path,
		                 pd_record_get(&candidate->fallback->record, "time"), candidate->fault);
	return pd_format("%s was not applied at boot, and %s: %s", path,
	                 boot->plan.change.live.image ? "only what was loaded already is in force"
	                                              : "no earlier version could take its place",
	                 candidate->fault);
}

/* Prints them, and returns an object as pd_unapplied_write() takes it. */
static struct json_object *list_faults(const struct boot *boot, enum pd_exit *worst)
{
	struct json_object *unapplied = json_object_new_object();

	vec_each(candidate, &boot->candidates) {
		AUTO_FREE char *path = NULL, *sentence = NULL;

		if (!candidate->fault)
			continue;
		path = pd_version_path(candidate->path);
		sentence = describe_fault(boot, candidate, path);
		pd_print_error("%s", sentence);
		pd_json_add_text(unapplied, path, sentence);
		*worst = candidate->status > *worst ? candidate->status : *worst;
	}
	return unapplied;
}

static void store_versions(const struct boot *boot)
{
	vec_each(candidate, &boot->candidates)
		if (!candidate->fault)
			pd_version_store(&candidate->snapshot);
	pd_versions_tidy(&boot->plan.change);
}

enum pd_exit pd_apply_each(const struct pd_apply_request *request, struct pd_host *host,
                           const struct pd_source_files *files)
{
	CLEANUP(boot_free) struct boot boot = {host, .plan.request = request};
	AUTO_LAUNCHER_FILES struct pd_launcher_files launchers = {0};
	AUTO_JSON struct json_object *unapplied = NULL;
	enum pd_exit status = PD_EXIT_DONE;
	bool empty = true;
	int result;

	pd_versions_read(&boot.versions);
	vec_each(file, files)
		add_candidate(&boot, file);
	vec_each(candidate, &boot.candidates) {
		if (candidate->fault && is_included(&boot, candidate))
			reject(candidate, PD_EXIT_DONE, NULL);
		else
			pd_diagnostics_print(&candidate->diagnostics);
		empty &= !candidate->fault && !candidate->blocks.count;
	}
	pd_launcher_files_read(&launchers, host, true);
	result = pd_plan_begin(&boot.plan, empty);
	if (result)
		return pd_exit_status(result);
	pd_launcher_files_put(&launchers, &boot.plan.change.launchers);
	admit_all(&boot);
	result = pd_plan_carry_out(&boot.plan);
	if (result)
		return pd_exit_status(result);
	unapplied = list_faults(&boot, &status);
	if (pd_launcher_files_complain(&launchers, unapplied) && status < PD_EXIT_BAD_INPUT)
		status = PD_EXIT_BAD_INPUT;
	if (!request->dry_run) {
		store_versions(&boot);
		pd_unapplied_write(unapplied);
	}
	pd_plan_report(&boot.plan);
	return status;
}
