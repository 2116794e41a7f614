/* SPDX-License-Identifier: GPL-2.0-only */
/* Globs over whole paths. Globs are normalized, paths have single slashes, and nothing asks the host. */
#ifndef PADDOCK_PATH_GLOB_H
#define PADDOCK_PATH_GLOB_H

#include "policy-compiler/base/memory.h"

/* The length of the component after the slash at `path`. */
size_t pd_name_length(const char *path);
bool pd_name_is_tree(const char *name, size_t length);
bool pd_name_match(const char *glob, size_t length, const char *name, size_t name_length);

/* What follows `directory` in `path`: "" or a slash and more. NULL if it is not at or below. */
const char *pd_path_below(const char *path, const char *directory);
/* Appends the path that the glob's first components spell without a wildcard, and returns the rest of the
 * glob. */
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
