/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks globs as users write them, and expands their braces. */
#ifndef PADDOCK_PATH_SYNTAX_H
#define PADDOCK_PATH_SYNTAX_H

#include "policy-compiler/language/diagnostics.h"

#define PD_MAX_BRACES 32      /* pairs in one rule */
#define PD_MAX_EXPANSION 1024 /* spellings of one rule */

/* What braces may still add to a policy, in bytes; each spelling counts as at least 64. */
#define PD_BRACE_BUDGET (16U << 20)

/* Appends every spelling. Returns 0 or -EINVAL. */
int pd_braces_expand(const char *text, size_t *budget, struct pd_strings *spellings,
                     const struct pd_error_place *place);

/* Refuses what looks like one path but is not what its author meant: a list, a variable, invisible
 * characters. */
int pd_path_check_written(const char *text, const struct pd_error_place *place);
/* Checks a glob over one name. */
int pd_name_check(const char *name, size_t length, const struct pd_error_place *place);
/* Checks a glob without braces, and returns it with single slashes and none at the end, or NULL. */
char *pd_path_normalize(const char *glob, const struct pd_error_place *place);

#endif
