// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/widening.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/learn/names.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_SURVEYED 20000

struct directory_survey {
	const struct pd_lesson *lesson;
	const char *glob;
	bool tree, packaged;
	bool own_names; /* other generated names that the glob matches are from the workload's earlier runs */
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

static bool is_generated(const char *name)
{
	AUTO_FREE char *glob = pd_name_any_temporary(name);

	return glob;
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
	if (!used && survey->own_names && is_generated(name) && !pd_name_suggests_secret(name) &&
	    !S_ISLNK(node.mode))
		return true;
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

bool pd_generated_names_are_own(const struct pd_lesson *lesson, const char *directory, const char *glob)
{
	/* Where many programs keep files, only a name's fixed start tells whose it is. */
	struct directory_survey survey = {lesson, glob,
	                                  .own_names = !pd_directory_is_shared(directory) ||
	                                               isalpha((unsigned char)*glob)};

	return lesson->view && survey_directory(&survey, directory) && !survey.unused;
}

/* The directories that hold one name for each user. */
static bool is_by_user(const char *directory)
{
	return pd_path_match("/home", directory) || pd_path_match("/var/mail", directory) ||
	       pd_path_match("/var/spool/mail", directory) || pd_path_match("/run/user", directory) ||
	       pd_path_match("/var/spool/cron/crontabs", directory);
}

/* A glob for the file's siblings, if some went unused and none of those is private. To be freed, or NULL. */
static char *siblings_glob(const struct pd_lesson *lesson, enum pd_verb verb, const char *directory,
                           const char *name)
{
	AUTO_FREE char *glob = pd_format("*%s", pd_name_extension(name));
	/* A comment grants nothing, so the host's files may stand in for the workload's. */
	const struct pd_lesson looking = {lesson->uses, .view = lesson->view ?: lesson->host};
	struct directory_survey survey = {&looking, glob, .packaged = pd_path_below(directory, "/usr")};

	/* Programs and sockets in one directory belong together; of other files, only those of one kind do.
	 */
	if (pd_directory_is_shared(directory) || (!glob[1] && verb != PD_EXECUTE && verb != PD_CONNECT))
		return NULL;
	return survey_directory(&survey, directory) && survey.used && survey.unused ? pd_strdup(glob) : NULL;
}

char *pd_wider_name(const struct pd_lesson *lesson, enum pd_verb verb, const char *directory,
                    const char *name, bool last)
{
	char *glob = NULL;

	if (*directory && is_by_user(directory))
		return pd_strdup("*");
	/* The numbers in these belong to a package or a device, and are the same next time. */
	if (!pd_path_below(directory, "/usr") && !pd_path_below(directory, "/etc") &&
	    !pd_path_below(directory, "/sys") &&
	    (!pd_directory_is_shared(directory) || (last && isalpha((unsigned char)*name))))
		glob = pd_name_any_generated(name);
	return glob || !last ? glob : siblings_glob(lesson, verb, directory, name);
}

bool pd_matches_only_leftovers(const struct pd_lesson *lesson, const char *directory, const char *glob)
{
	const struct pd_listing *listing;

	if (!lesson->view || lesson->view->list(lesson->view, directory, &listing))
		return true;
	vec_each(entry, listing) {
		if (!is_generated(entry->name) &&
		    pd_name_match(glob, strlen(glob), entry->name, strlen(entry->name)))
			return false;
	}
	return true;
}
