/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a glob may stand for the names that were seen, given what else it would match. */
#ifndef PADDOCK_LEARN_WIDENING_H
#define PADDOCK_LEARN_WIDENING_H

#include "userspace/learn/lesson.h"

/* Whether the path is, or lies in, a directory in which every user makes files. */
bool pd_path_is_scratch(const char *path);
/* Whether the directory holds the files of many programs or users, or secrets by its name. */
bool pd_directory_is_shared(const char *directory);

/* `glob` is over the names in `directory`, or with `**` over its tree. */
bool pd_widening_is_safe(const struct pd_lesson *lesson, enum pd_verb verb, const char *directory,
                         const char *glob);

/* The same for writing, where `glob` stands for a generated name, of which earlier runs have left others. */
bool pd_generated_names_are_own(const struct pd_lesson *lesson, const char *directory, const char *glob);

/*
 * A glob that other runs are likely to need in place of `name`, but that only a person should grant. To be
 * freed, or NULL. `last` says that the name ends the path.
 */
char *pd_wider_name(const struct pd_lesson *lesson, enum pd_verb verb, const char *directory,
                    const char *name, bool last);

/* Whether all else that it matches in a scratch directory looks like what other runs left. */
bool pd_matches_only_leftovers(const struct pd_lesson *lesson, const char *directory, const char *glob);

#endif
