// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/selector.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/engines.h"
#include "policy-compiler/language/pod_selector.h"
#include "policy-compiler/language/unit_names.h"

#include <string.h>

static const struct {
	const char *key;
	const char *before_text;
	bool names_containers;
} types[] = {
        [PD_SELECT_CGROUP] = {"cgroups", "", false},
        [PD_SELECT_UNIT] = {"units", "", false},
        [PD_SELECT_CONTAINERS] = {"containers", "", true},
        [PD_SELECT_ANNOTATION] = {"containers", "annotation ", true},
        [PD_SELECT_CONTAINERS_AND_BUILDS] = {"containers", "", true},
        [PD_SELECT_PODS] = {"pods", "", true},
};

_Static_assert(ARRAY_SIZE(types) == PD_SELECTOR_TYPES, "each type of selector needs a row");

const char *pd_selector_key(enum pd_selector_type type)
{
	return types[type].key;
}

char *pd_selector_item(enum pd_selector_type type, const char *text)
{
	return type == PD_SELECT_PODS ? pd_pod_selector_mapping(text)
	                              : pd_format("%s%s", types[type].before_text, text);
}

char *pd_selector_words(enum pd_selector_type type, bool except, const char *text)
{
	AUTO_FREE char *item = pd_selector_item(type, text);

	return pd_format("%s%s %s", except ? "except " : "", types[type].key, item);
}

bool pd_selector_names_containers(enum pd_selector_type type)
{
	return types[type].names_containers;
}

static void add_cgroup_globs(const char *text, struct pd_strings *globs)
{
	AUTO_FREE char *escaped = pd_unit_escape_path(text);

	vec_push(globs, pd_strdup(text));
	if (strcmp(escaped, text) != 0)
		vec_push(globs, pd_strdup(escaped));
}

const char *pd_selector_globs(enum pd_selector_type type, const char *text, struct pd_strings *globs)
{
	switch (type) {
	case PD_SELECT_CGROUP:
		add_cgroup_globs(text, globs);
		break;
	case PD_SELECT_UNIT:
		pd_unit_cgroup_globs(text, globs);
		return "*.slice";
	case PD_SELECT_CONTAINERS_AND_BUILDS:
		pd_build_step_globs(globs);
		pd_container_name_globs(globs);
		return "**";
	case PD_SELECT_CONTAINERS:
		pd_container_name_globs(globs);
		return "**";
	case PD_SELECT_ANNOTATION: /* no cgroup's name shows it, so the loader makes bindings */
	case PD_SELECT_PODS:       /* the roster has their cgroups */
	case PD_SELECTOR_TYPES:
		break;
	}
	return NULL;
}

bool pd_selector_covers(enum pd_selector_type type, const char *text, const char *path)
{
	AUTO_STRINGS struct pd_strings globs = {0};
	const char *lead = pd_selector_globs(type, text, &globs);

	for (; *path; path += pd_name_length(path) + 1) {
		vec_each(glob, &globs) {
			AUTO_FREE char *subtree = pd_format("%s%s/**", lead ? "/" : "", *glob);

			if (pd_path_match(subtree, path))
				return true;
		}
		if (!lead || !pd_name_match(lead, strlen(lead), path + 1, pd_name_length(path)))
			break;
	}
	return false;
}
