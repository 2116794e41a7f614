// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/host/unit_files.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/language/unit_names.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_ALIASES 8 /* in a chain, as for systemd */

/* The first that has a name decides what it is. */
static const char *const search_path[] = {
        "/etc/systemd/system.control",   "/run/systemd/system.control",  "/run/systemd/transient",
        "/run/systemd/generator.early",  "/etc/systemd/system",          "/etc/systemd/system.attached",
        "/run/systemd/system",           "/run/systemd/system.attached", "/run/systemd/generator",
        "/usr/local/lib/systemd/system", "/lib/systemd/system",          "/usr/lib/systemd/system",
        "/run/systemd/generator.late",
};

static char *resolved(struct pd_host *host, const char *path)
{
	struct pd_node node;

	return pd_links_resolve(host, path, &node);
}

/* A link that leaves the search path only says where the unit's file is kept, and is no alias. */
static bool leads_into_search_path(struct pd_host *host, const char *directory, const char *target)
{
	AUTO_FREE char *path = pd_format("%s/%s", *target == '/' ? "" : directory, target), *parent = NULL;

	strrchr(path, '/')[1] = '\0';
	parent = resolved(host, path);
	for (size_t i = 0; i < ARRAY_SIZE(search_path); i++) {
		AUTO_FREE char *searched = resolved(host, search_path[i]);

		if (pd_path_below(parent, searched))
			return true;
	}
	return false;
}

/* systemd ignores an alias of another type, and one between a plain unit and a template or instance. */
static bool may_be_alias(const char *name, const char *target)
{
	return strcmp(name, target) != 0 && !strchr(name, '@') == !strchr(target, '@') &&
	       !strcmp(strrchr(name, '.') ?: "", strrchr(target, '.') ?: "");
}

/* If the name is an alias, `target` is set, and is the host's. */
static enum pd_unit_file look_up(struct pd_host *host, const char *name, const char **target)
{
	for (size_t i = 0; i < ARRAY_SIZE(search_path); i++) {
		AUTO_FREE char *directory = resolved(host, search_path[i]);
		AUTO_FREE char *path = pd_format("%s/%s", directory, name);
		struct pd_node node;

		if (host->inspect(host, path, &node))
			continue;
		if (!S_ISLNK(node.mode))
			return PD_UNIT_FILE_PRESENT;
		if (!leads_into_search_path(host, directory, node.target))
			return strcmp(node.target, "/dev/null") ? PD_UNIT_FILE_PRESENT : PD_UNIT_FILE_MASKED;
		if (may_be_alias(name, basename(node.target))) {
			*target = basename(node.target);
			return PD_UNIT_FILE_PRESENT;
		}
	}
	return PD_UNIT_FILE_MISSING;
}

/* `name` up to its @, then `instance` from its @ on. Without one, `name` itself. */
static char *with_instance(const char *name, const char *instance)
{
	const char *at = strchr(instance, '@');

	return at ? pd_format("%.*s%s", (int)strcspn(name, "@"), name, at) : pd_strdup(name);
}

/* Replaces `name` by the unit's real name. */
static enum pd_unit_file follow(struct pd_host *host, char **name)
{
	for (unsigned aliases = 0; aliases < MAX_ALIASES; aliases++) {
		AUTO_FREE char *bare = pd_format("@%s", strrchr(*name, '.') ?: "");
		AUTO_FREE char *template = with_instance(*name, bare), *alias = NULL;
		const char *target = NULL;
		enum pd_unit_file file = look_up(host, *name, &target);

		if (file == PD_UNIT_FILE_MISSING && strchr(*name, '@'))
			file = look_up(host, template, &target);
		if (!target)
			return file;
		alias = *name;
		*name = with_instance(target, alias);
		/* An instance may be a link to its own template. */
		if (!strcmp(*name, alias))
			return file;
	}
	return PD_UNIT_FILE_MISSING;
}

/* The unit that the glob names, or else the template that it spells out, or else NULL. */
static char *name_in(const char *glob)
{
	const char *at = strchr(glob, '@'), *type = strrchr(glob, '.');
	AUTO_TEXT struct pd_text name = {0};

	if (pd_glob_literal(glob, strlen(glob), &name))
		return pd_text_take(&name);
	if (!at || !pd_unit_has_cgroup(at) || !pd_glob_literal(glob, at - glob, &name))
		return NULL;
	return pd_format("%s@%s", name.items, type);
}

enum pd_unit_file pd_unit_file_of(struct pd_host *host, const char *glob)
{
	AUTO_FREE char *name = name_in(glob);

	return name ? follow(host, &name) : PD_UNIT_FILE_MISSING;
}

char *pd_unit_behind_alias(struct pd_host *host, const char *glob)
{
	AUTO_FREE char *written = name_in(glob), *real = written ? pd_strdup(written) : NULL;
	AUTO_TEXT struct pd_text escaped = {0};

	if (!real || follow(host, &real) == PD_UNIT_FILE_MISSING || !strcmp(real, written))
		return NULL;
	pd_glob_escape(&escaped, real, strlen(real));
	return with_instance(escaped.items, glob);
}

void pd_unit_files_list(struct pd_host *host, struct pd_strings *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(search_path); i++) {
		AUTO_FREE char *directory = resolved(host, search_path[i]);
		const struct pd_listing *listing;

		if (host->list(host, directory, &listing))
			continue;
		vec_each(entry, listing)
			if (pd_unit_has_cgroup(entry->name))
				vec_push(names, pd_strdup(entry->name));
	}
}
