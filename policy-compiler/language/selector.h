/* SPDX-License-Identifier: GPL-2.0-only */
/* The types of selectors, and how a boundary file words each. */
#ifndef PADDOCK_SELECTOR_H
#define PADDOCK_SELECTOR_H

#include "policy-compiler/base/memory.h"

/* Compiled blocks store these numbers, so add types at the end, each with a row in selector.c. */
enum pd_selector_type {
	PD_SELECT_CGROUP,                /* its text is an absolute glob without braces */
	PD_SELECT_UNIT,                  /* a glob over one name, without braces */
	PD_SELECT_CONTAINERS,            /* `all` */
	PD_SELECT_ANNOTATION,            /* see annotation.h */
	PD_SELECT_CONTAINERS_AND_BUILDS, /* `all` in version 2 */
	PD_SELECT_PODS,                  /* see pod_selector.h */
	PD_SELECTOR_TYPES,
};

/* The key under `select` or `except`, as `units`. */
const char *pd_selector_key(enum pd_selector_type type);
/* The item under that key, as `shop.service` or `annotation tier=web`. To be freed. */
char *pd_selector_item(enum pd_selector_type type, const char *text);
/* The whole selector on one line, as `except units shop.service`. To be freed. */
char *pd_selector_words(enum pd_selector_type type, bool except, const char *text);
/* Whether all that it selects is a container, which has a root directory of its own. */
bool pd_selector_names_containers(enum pd_selector_type type);

/*
 * Appends the globs of the cgroups that it selects by name. Returns a glob for any number of components
 * before them, or NULL if they start at the root.
 */
const char *pd_selector_globs(enum pd_selector_type type, const char *text, struct pd_strings *globs);
/* Whether those globs match the cgroup at `path`, or one above it. */
bool pd_selector_covers(enum pd_selector_type type, const char *text, const char *path);

#endif
