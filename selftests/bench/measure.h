/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>

/* The value of a call that has to succeed. A failed call is cheap, and would flatter whatever denied it. */
#define must(call) checked((call), #call)

static inline long checked(long value, const char *call)
{
	if (value < 0)
		err(EXIT_FAILURE, "%s", call);
	return value;
}

void write_text(const char *path, const char *text);
void enter_cgroup(const char *directory, int pid);
void enter_apparmor(const char *profile);
/* Each rule is a letter (r, w or x), a colon and a path. */
void enter_landlock(char *const *rules, int count);

#endif
