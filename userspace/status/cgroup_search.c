// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/cgroup_search.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <dirent.h>
#include <string.h>

static int is_child(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

void pd_cgroup_children(const char *path, struct pd_strings *children)
{
	AUTO_CLOSE int cgroup = pd_cgroup_open(*path ? path : "/");
	AUTO_FREE struct dirent **entries = NULL;
	int count = cgroup < 0 ? 0 : scandirat(cgroup, ".", &entries, is_child, alphasort);

	for (int i = 0; i < count; i++) {
		vec_push(children, pd_format("%s/%s", path, entries[i]->d_name));
		free(entries[i]);
	}
}

struct search {
	const char *lead; /* as pd_selector_globs() gives them */
	struct pd_strings globs;
	struct pd_strings *found;
};

static bool matches(const struct search *search, const char *path)
{
	const char *name = strrchr(path, '/') + 1;

	vec_each(glob, &search->globs)
		if (search->lead ? pd_name_match(*glob, strlen(*glob), name, strlen(name))
		                 : pd_path_match(*glob, path))
			return true;
	return false;
}

static bool may_match_below(const struct search *search, const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	struct pd_remainders ends = {0};
	bool may;

	if (search->lead)
		return pd_name_match(search->lead, strlen(search->lead), name, strlen(name));
	vec_each(glob, &search->globs)
		pd_path_remainders(*glob, path, &ends);
	may = ends.count;
	vec_free(&ends);
	return may;
}

static void search_below(const struct search *search, const char *path, unsigned level)
{
	AUTO_STRINGS struct pd_strings children = {0};

	pd_cgroup_children(path, &children);
	vec_each(child, &children) {
		if (matches(search, *child))
			vec_push(search->found, pd_strdup(*child));
		else if (level < PD_MAX_LEVELS && may_match_below(search, *child))
			search_below(search, *child, level + 1);
	}
}

/* Thousands of selectors may each name one of thousands of cgroups, which need not be listed for that. */
static bool look_up(const struct search *search)
{
	vec_each(glob, &search->globs) {
		AUTO_TEXT struct pd_text path = {0};

		if (search->lead || *pd_path_literal_start(*glob, &path))
			return false;
		if (pd_cgroup_id(path.items))
			vec_push(search->found, pd_text_take(&path));
	}
	return true;
}

void pd_cgroups_matching(const struct pd_stored_selector *selector, struct pd_strings *paths)
{
	struct search search = {.found = paths};

	search.lead = pd_selector_globs(selector->type, selector->text, &search.globs);
	if (!look_up(&search))
		search_below(&search, "", 1);
	pd_strings_free(&search.globs);
}
