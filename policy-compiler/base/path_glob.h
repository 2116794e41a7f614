/* SPDX-License-Identifier: GPL-2.0-only */
/* Globs over whole paths, as users write them and as the tables want them. Nothing here asks the host. */
#ifndef PADDOCK_PATH_GLOB_H
#define PADDOCK_PATH_GLOB_H

#include "policy-compiler/language/diagnostics.h"

#define PD_MAX_BRACES 32      /* pairs in one rule */
#define PD_MAX_EXPANSION 1024 /* spellings of one rule */

/* What braces may still add to a policy, in bytes; each spelling counts as at least 64. */
#define PD_BRACE_BUDGET (16U << 20)

/* Appends every spelling. Returns 0 or -EINVAL. */
int pd_braces_expand(const char *text, size_t *budget, struct pd_strings *spellings,
                     const struct pd_place *place);

/* Refuses what looks like one path but is not what its author meant: a list, a variable, invisible
 * characters. */
int pd_path_check_written(const char *text, const struct pd_place *place);
/* Checks a glob over one name. */
int pd_name_check(const char *name, size_t length, const struct pd_place *place);
/* Checks a glob without braces, and returns it with single slashes and none at the end, or NULL. */
char *pd_path_normalize(const char *glob, const struct pd_place *place);

/* The rest take normalized globs, and paths with single slashes. */

/* The length of the name after the slash at `path`. */
size_t pd_name_length(const char *path);
bool pd_name_is_tree(const char *name, size_t length);
bool pd_name_match(const char *glob, size_t length, const char *name, size_t name_length);

/* What follows `directory` in `path`: "" or a slash and more. NULL if it is not at or below. */
const char *pd_path_below(const char *path, const char *directory);
/* Appends the path that the glob's first names spell without a wildcard, and returns the rest of the glob. */
const char *pd_path_literal_start(const char *glob, struct pd_text *path);
/* A glob for a literal directory, then `rest`. To be freed. */
char *pd_path_join(const char *directory, const char *rest);

struct pd_remainders {
	const char **items;
	size_t count, capacity;
};

/* Appends the ends of `glob` that are left to match once it has matched `path`. "" matches `path` itself. */
void pd_path_remainders(const char *glob, const char *path, struct pd_remainders *remainders);
bool pd_path_match(const char *glob, const char *path);

/* Appends the glob and its merged-/usr and /var/run spellings, but for those that `globs` has. */
void pd_path_add_spellings(struct pd_strings *globs, const char *glob);
/* If the glob is under /proc/self or a link to it, the same under any process's number, to be freed. */
char *pd_path_in_own_proc(const char *glob, const char *number);

bool pd_strings_have(const struct pd_strings *strings, const char *string);

#endif
