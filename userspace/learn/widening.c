// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/widening.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/learn/names.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_SURVEYED 20000

struct directory_survey {
	const struct pd_lesson *lesson;
	const char *glob;
	bool tree, packaged;
	size_t seen, used, unused;
};

bool pd_path_is_scratch(const char *path)
{
	return pd_path_below(path, "/tmp") || pd_path_below(path, "/var/tmp") ||
	       pd_path_below(path, "/dev/shm");
}

bool pd_directory_is_shared(const char *directory)
{
	static const char *const shared[] = {
	        "/*",           "/home/*",         "/var/*",     "/usr/*",         "/usr/local/*",
	        "/run/user",    "/run/user/*",     "/proc/**",   "/sys/**",        "/dev/*",
	        "/boot/**",     "/etc/ssl",        "/etc/pki",   "/etc/ssh/**",    "/etc/security/**",
	        "/etc/default", "/etc/systemd/**", "/etc/cron*", "/etc/sudoers.d", "/var/spool/*",
	};
	AUTO_FREE char *names = pd_strdup(directory);

	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (!*directory || pd_path_match(shared[i], directory))
			return true;
	for (char *rest = names, *name; !pd_path_below(directory, "/usr") && (name = strsep(&rest, "/"));)
		if (pd_name_suggests_secret(name))
			return true;
	return false;
}

static bool survey_directory(struct directory_survey *survey, const char *directory);

static bool survey_entry(struct directory_survey *survey, const char *directory, const char *name)
{
	AUTO_FREE char *path = pd_format("%s/%s", directory, name), *below = pd_format("%s/", path);
	const struct pd_uses *uses = survey->lesson->uses;
	struct pd_host *view = survey->lesson->view;
	struct pd_node node;
	bool used = pd_uses_find(uses, path, 0) || (survey->tree && pd_uses_next(uses, below, NULL));

	if (++survey->seen > MAX_SURVEYED || view->inspect(view, path, &node))
		return false;
	/* Installed software has names such as token.py. */
	if (!used && (!(node.mode & S_IROTH) || (!survey->packaged && pd_name_suggests_secret(name))))
		return false;
	/* A rule would follow a link that its wildcard matches. */
	if (S_ISLNK(node.mode) && !survey->tree && !used && strchr(node.target, '/'))
		return false;
	if (S_ISDIR(node.mode) && survey->tree)
		return (survey->packaged || !pd_name_suggests_secret(name)) && survey_directory(survey, path);
	survey->used += used;
	survey->unused += !used && !S_ISLNK(node.mode);
	return true;
}

static bool survey_directory(struct directory_survey *survey, const char *directory)
{
	struct pd_host *view = survey->lesson->view;
	const struct pd_listing *listing;

	if (view->list(view, *directory ? directory : "/", &listing))
		return false;
	vec_each(entry, listing) {
		if (!survey->tree &&
		    !pd_name_match(survey->glob, strlen(survey->glob), entry->name, strlen(entry->name)))
			continue;
		if (!survey_entry(survey, directory, entry->name))
			return false;
	}
	return true;
}

bool pd_widening_is_safe(const struct pd_lesson *lesson, enum pd_verb verb, const char *directory,
                         const char *glob)
{
	struct directory_survey survey = {lesson, glob, !strcmp(glob, "**"),
	                                  .packaged = pd_path_below(directory, "/usr")};

	if (!lesson->view || !survey_directory(&survey, directory))
		return false;
	if (verb != PD_READ)
		return !survey.unused;
	/* If none of what was read is there, this is not the directory that the workload saw. */
	return survey.used && (survey.packaged || survey.unused <= survey.used);
}

bool pd_matches_only_leftovers(const struct pd_lesson *lesson, const char *directory, const char *glob)
{
	const struct pd_listing *listing;

	if (!lesson->view || lesson->view->list(lesson->view, directory, &listing))
		return true;
	vec_each(entry, listing) {
		AUTO_FREE char *temporary = pd_name_any_temporary(entry->name);

		if (!temporary && pd_name_match(glob, strlen(glob), entry->name, strlen(entry->name)))
			return false;
	}
	return true;
}
