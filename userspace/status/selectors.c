// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/selectors.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/unit_files.h"
#include "policy-compiler/language/engines.h"
#include "policy-compiler/tables/roster.h"
#include "userspace/loader/annotations.h"
#include "userspace/loader/container_records.h"
#include "userspace/loader/requirements.h"
#include "userspace/status/cgroup_search.h"
#include "userspace/status/spelling.h"
#include "userspace/system/host.h"
#include "userspace/system/systemd.h"
#include "userspace/versions/store.h"
#include "userspace/versions/unapplied.h"

#include <fnmatch.h>

/* Finding a spelling compares many names, and nobody reads more than these. */
#define MOST_SPELLINGS 100

static bool is_exact(const char *glob)
{
	AUTO_TEXT struct pd_text name = {0};

	return pd_glob_literal(glob, strlen(glob), &name);
}

static bool is_excepted(const struct pd_block *block, const char *cgroup)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);)
		if (selector.except && pd_selector_covers(selector.type, selector.text, cgroup))
			return true;
	return false;
}

/* A unit that is installed and not running is no mistake. */
static const char *why_no_unit(struct pd_host *host, const char *glob)
{
	enum pd_unit_file file = pd_unit_file_of(host, glob);
	const char *reason = "no unit matches it now";
	AUTO_STRINGS struct pd_strings units = {0};

	if (!pd_systemd_is_running())
		return "systemd is not running, and no cgroup has such a name";
	if (file != PD_UNIT_FILE_MISSING)
		return file == PD_UNIT_FILE_MASKED ? "the unit is masked" : NULL;
	if (is_exact(glob))
		return "systemd knows no unit of this name";
	pd_unit_files_list(host, &units);
	vec_each(unit, &units) {
		AUTO_FREE char *real = NULL;

		if (!pd_glob_match(glob, strlen(glob), *unit, strlen(*unit)))
			continue;
		real = pd_unit_behind_alias(host, *unit);
		if (!real)
			return NULL;
		reason = "it matches only aliases, and a wildcard selects units by their real names";
	}
	return reason;
}

/* To spare a slice that comes and goes with a login, as user-0.slice does, is routine. */
static bool spares_slice(const struct pd_stored_selector *selector)
{
	return selector->type == PD_SELECT_UNIT && selector->except && !fnmatch("*.slice", selector->text, 0);
}

/* For `cgroups` and `units`. NULL if it names something. */
static const char *why_no_cgroup(struct pd_host *host, const struct pd_block *block,
                                 const struct pd_stored_selector *selector)
{
	AUTO_STRINGS struct pd_strings paths = {0};

	pd_cgroups_matching(selector, &paths);
	vec_each(path, &paths)
		if (selector->except || !is_excepted(block, *path))
			return NULL;
	if (paths.count)
		return "an exception leaves out all that it matches now";
	if (spares_slice(selector) && !fnmatch("user-[0-9]*", selector->text, 0))
		return NULL;
	return selector->type == PD_SELECT_UNIT ? why_no_unit(host, selector->text)
	                                        : "no cgroup matches it now";
}

static const char *why_no_container(const char *terms)
{
	AUTO_CONTAINER_RECORDS struct pd_container_records records = {0};
	AUTO_STRINGS struct pd_strings told_elsewhere = {0};

	pd_container_records_read(&records, &told_elsewhere);
	vec_each(record, &records)
		if (pd_annotations_have(terms, record->annotations))
			return NULL;
	return "no running container has these annotations";
}

static const char *why_no_pod(const struct pd_live *live, const struct pd_stored_selector *selector)
{
	AUTO_ROSTER struct pd_roster roster = {0};

	pd_roster_read(pd_live_find(live, PD_ROSTER), &roster);
	vec_each(pod, &roster.pods)
		if (pd_pod_selector_matches(selector->text, selector->except, pod))
			return NULL;
	return "no pod that the agent has judged matches it";
}

static bool has_instance_over(const struct pd_block *block, const struct pd_instances *instances,
                              const char *cgroup)
{
	vec_each(instance, instances)
		if (instance->block == block && pd_path_below(cgroup, instance->path))
			return true;
	return false;
}

/* One kind of container that `containers: all` passes by. */
struct passed_by {
	size_t count;
	char *example;
};

/* Level by level, so that the example is the one nearest the root, where no tenant can make cgroups. */
static void find_passed_by(const struct pd_block *block, const struct pd_instances *instances,
                           struct passed_by *kinds)
{
	AUTO_STRINGS struct pd_strings paths = {0};
	size_t next = 0;

	pd_cgroup_children("", &paths);
	for (unsigned level = 1; level <= PD_MAX_LEVELS; level++) {
		for (size_t end = paths.count; next < end; next++) {
			const char *path = paths.items[next];
			struct pd_container_name name;
			size_t kind = 0;

			if (pd_container_name_parse(path, &name))
				continue;
			while (kind < PD_OTHER_CONTAINERS &&
			       fnmatch(pd_other_containers[kind].path, path, FNM_EXTMATCH))
				kind++;
			if (kind == PD_OTHER_CONTAINERS)
				pd_cgroup_children(path, &paths);
			else if (!has_instance_over(block, instances, path) && !is_excepted(block, path) &&
			         !kinds[kind].count++)
				kinds[kind].example = pd_strdup(path);
		}
	}
}

/* A tenant can make any number of such names, so each kind has one entry. */
static void add_passed_by(struct pd_unmatched entry, const struct pd_instances *instances,
                          struct pd_unmatched_list *unmatched)
{
	struct passed_by kinds[PD_OTHER_CONTAINERS] = {0};

	find_passed_by(entry.block, instances, kinds);
	for (size_t kind = 0; kind < PD_OTHER_CONTAINERS; kind++) {
		AUTO_FREE char *example = kinds[kind].example, *reason = NULL;

		if (!example)
			continue;
		reason = pd_format("it does not select the containers of %s, and %zu %s like one, such as %s",
		                   pd_other_containers[kind].engine, kinds[kind].count,
		                   pd_plural(kinds[kind].count, "cgroup looks", "cgroups look"), example);
		entry.reason = reason;
		pd_unmatched_add(unmatched, entry);
	}
}

void pd_survey_selectors(const struct pd_live *live, const struct pd_block *block,
                         const struct pd_instances *instances, struct pd_unmatched_list *unmatched)
{
	AUTO_HOST struct pd_host *host = NULL;

	/* A quarantine's cgroup is often meant to be absent. */
	if (!strncmp(pd_block_name(block), PD_RESERVED_PREFIX, strlen(PD_RESERVED_PREFIX)))
		return;
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		AUTO_FREE char *words = pd_selector_words(selector.type, selector.except, selector.text);
		AUTO_FREE char *what = pd_format("select %s", words), *meant = NULL;
		struct pd_unmatched entry = {block, what, .file = pd_block_note(block, PD_NOTE_FILE, NULL)};

		/* Making one reads the mount table, and there may be thousands of boundaries. */
		if (!host && (selector.type == PD_SELECT_UNIT || unmatched->count < MOST_SPELLINGS))
			host = pd_host_new();
		if (!pd_selector_names_containers(selector.type))
			entry.reason = why_no_cgroup(host, block, &selector);
		else if (selector.type == PD_SELECT_ANNOTATION)
			entry.reason = why_no_container(selector.text);
		else if (selector.type == PD_SELECT_PODS)
			entry.reason = why_no_pod(live, &selector);
		else if (!selector.except)
			add_passed_by(entry, instances, unmatched);
		if (!entry.reason)
			continue;
		if (unmatched->count < MOST_SPELLINGS)
			meant = pd_selector_meant(host, &selector);
		entry.meant = meant;
		pd_unmatched_add(unmatched, entry);
	}
}

void pd_warn_of_unknown_units(struct pd_host *host, const struct pd_block *block)
{
	if (!pd_systemd_is_running())
		return;
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		AUTO_STRINGS struct pd_strings running = {0};
		AUTO_FREE char *meant = NULL;

		if (selector.type != PD_SELECT_UNIT || !is_exact(selector.text) || spares_slice(&selector) ||
		    pd_unit_file_of(host, selector.text) != PD_UNIT_FILE_MISSING)
			continue;
		pd_cgroups_matching(&selector, &running);
		if (running.count)
			continue;
		pd_print_warning("boundary %s names %s, and systemd knows no such unit", pd_block_name(block),
		                 selector.text);
		meant = pd_selector_meant(host, &selector);
		if (meant)
			pd_print_hint("did you mean '%s'?", meant);
	}
}

static void add_stored_faults(struct pd_strings *problems)
{
	AUTO_JSON struct json_object *unapplied = pd_unapplied_read();
	AUTO_VERSIONS struct pd_versions versions = {0};

	json_object_object_foreach(unapplied, path, sentence) {
		vec_push(problems, pd_strdup(json_object_get_string(sentence) ?: path));
	}
	pd_versions_read(&versions);
	vec_each(version, &versions)
		if (version->record.fault)
			vec_push(problems, pd_format("%s; delete it, and apply the boundaries again",
			                             version->record.fault));
}

void pd_survey_loading(const struct pd_live *live, struct pd_strings *problems)
{
	if (!live->image && pd_switched_off_at_boot())
		vec_push(problems, pd_strdup("the kernel's command line has paddock=off"));
	add_stored_faults(problems);
}
