/* SPDX-License-Identifier: GPL-2.0-only */
/* The BPF programs that are built into this command. */
#ifndef PADDOCK_PROGRAMS_H
#define PADDOCK_PROGRAMS_H

#include "policy-compiler/base/memory.h"

/* Ends the name under which a program is pinned beside its link. */
#define PD_PROGRAM_SUFFIX "-program"

/* Tells one build of the programs from another. */
const char *pd_programs_digest(void);

/* NULL if the running kernel has every feature and hook that they need, else a sentence to be freed. */
char *pd_programs_lack(void);

/*
 * Loads the basic or the extended ones over the pinned maps, making any that are missing. Attaches all but
 * the optional ones, pins them in `directory` as hooks.h describes, and appends the names of those attached.
 * Explains its failures.
 */
int pd_programs_load(const char *directory, bool extended, struct pd_strings *attached);

#endif
