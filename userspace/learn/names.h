/* SPDX-License-Identifier: GPL-2.0-only */
/* What a file's name gives away. */
#ifndef PADDOCK_LEARN_NAMES_H
#define PADDOCK_LEARN_NAMES_H

#include "policy-compiler/base/memory.h"

/*
 * Each returns a glob, to be freed, for the name as another run would have it; NULL if it would be the same.
 */
char *pd_name_any_version(const char *name);
/* Numbers, dates, digests, UUIDs, and words that no person would choose. */
char *pd_name_any_generated(const char *name);
/* The same, and words that could be random. For files that are not meant to last. */
char *pd_name_any_temporary(const char *name);
/* The same, and words that only have a random one's length. For files that came and went in /tmp. */
char *pd_name_any_fleeting(const char *name);

/* With its dot; "" unless it has a plain one. */
const char *pd_name_extension(const char *name);
/* Whether it holds only characters that mean nothing in a glob. */
bool pd_name_is_plain(const char *name);
bool pd_name_suggests_secret(const char *name);

#endif
