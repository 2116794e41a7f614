// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/spelling.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/unit_files.h"
#include "policy-compiler/language/diagnostics.h"
#include "policy-compiler/language/unit_names.h"
#include "userspace/status/cgroup_search.h"
#include "userspace/system/cgroup.h"

#include <string.h>

static const char *nearest(const char *wrong, const struct pd_strings *words)
{
	return pd_nearest_word(wrong, (const char *const *)words->items, words->count);
}

static char *as_unit(const char *name)
{
	return pd_format("%s: %s", pd_selector_key(PD_SELECT_UNIT), name);
}

/* Compares names without their instance and type, so that `shop.service` finds the template `shop@.service`.
 */
static char *unit_meant(struct pd_host *host, const char *glob)
{
	AUTO_STRINGS struct pd_strings units = {0}, stems = {0};
	const char *at = strchr(glob, '@'), *type = strrchr(glob, '.') ?: "";
	AUTO_FREE char *stem = pd_strndup(glob, at ? (size_t)(at - glob) : strlen(glob) - strlen(type));
	const char *near;

	pd_unit_files_list(host, &units);
	vec_each(unit, &units) {
		AUTO_FREE char *real = pd_glob_match(glob, strlen(glob), *unit, strlen(*unit))
		                               ? pd_unit_behind_alias(host, *unit)
		                               : NULL;
		const char *end = strchr(*unit, '@') ?: strrchr(*unit, '.');

		if (real)
			return as_unit(real);
		vec_push(&stems, strcmp(strrchr(*unit, '.'), type) ? NULL : pd_strndup(*unit, end - *unit));
	}
	near = nearest(stem, &stems);
	for (size_t i = 0; near && i < stems.count; i++) {
		const char *instance = !strchr(units.items[i], '@') ? "" : at ?: "@*";
		AUTO_FREE char *name = pd_format("%s%s%s", near, instance, instance == at ? "" : type);

		if (stems.items[i] && !strcmp(stems.items[i], near) && strcmp(name, glob) != 0)
			return as_unit(name);
	}
	return NULL;
}

/* Mends the first name on the way that does not exist. */
static char *cgroup_meant(struct pd_host *host, const char *glob)
{
	const char *last = strrchr(glob, '/') + 1;
	AUTO_TEXT struct pd_text path = {0};

	/* It is easy to mistake the slice of a unit, and `units` needs none. */
	if (pd_unit_file_of(host, pd_unit_of_cgroup(last)) == PD_UNIT_FILE_PRESENT)
		return as_unit(pd_unit_of_cgroup(last));
	pd_text_add(&path, "", 0);
	for (; *glob; glob += pd_name_length(glob) + 1) {
		AUTO_STRINGS struct pd_strings children = {0}, names = {0};
		AUTO_FREE char *parent = pd_strdup(path.items);
		const char *near;

		pd_text_add(&path, "/", 1);
		if (!pd_glob_literal(glob + 1, pd_name_length(glob), &path))
			return NULL;
		if (pd_cgroup_id(path.items))
			continue;
		pd_cgroup_children(parent, &children);
		vec_each(child, &children)
			vec_push(&names, pd_strdup(basename(*child)));
		near = nearest(basename(path.items), &names);
		return near ? pd_format("%s: %s/%s%s", pd_selector_key(PD_SELECT_CGROUP), parent, near,
		                        glob + pd_name_length(glob) + 1)
		            : NULL;
	}
	return NULL;
}

char *pd_selector_meant(struct pd_host *host, const struct pd_stored_selector *selector)
{
	if (selector->type == PD_SELECT_UNIT)
		return unit_meant(host, selector->text);
	return selector->type == PD_SELECT_CGROUP ? cgroup_meant(host, selector->text) : NULL;
}
