/* SPDX-License-Identifier: GPL-2.0-only */
/* Drives the `paddock` command from a test. */
#ifndef SELFTESTS_PRODUCT_H
#define SELFTESTS_PRODUCT_H

#include "selftests/kernel/support/guest.h"

#define POLICY_FILE "/run/selftest.yaml"

/* Writes POLICY_FILE and applies it. Returns what the command printed. */
char *policy_apply(const char *text);
/* Removes every boundary that policy_apply() has applied. */
void policy_remove(void);
/* "FILE:LINE" of the first line that holds `words`, in that boundary's document of the last policy. */
char *policy_rule(const char *boundary, const char *words);

/*
 * Whether `paddock explain` exits with `status` and mentions `words`; if not, it prints the answer.
 * `subject` is a file or "--pid N".
 */
bool explain_says(const char *subject, const char *verb, const char *object, int status, const char *words);

/* As a pattern: NULL matches anything, and other fields match themselves or as fnmatch(3) patterns. */
struct record {
	const char *verdict, *boundary, *cgroup, *verb, *object, *rule, *guard, *comm;
	long pid, uid, count; /* never compared */
};

/* Takes a copy of the log for the calls below. Earlier tests are in it too, so name cgroups by the PID. */
void log_read(void);
/* NULL if there is none. */
const struct record *log_find(struct record pattern);
/* Whether there is such a record, or none; if that is not so, they print the records of the pattern's cgroup.
 */
bool log_has(struct record pattern);
bool log_lacks(struct record pattern);

#endif
