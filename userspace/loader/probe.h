/* SPDX-License-Identifier: GPL-2.0-only */
/* A built-in boundary that denies everything, to show that the hooks really fire. Every image has it. */
#ifndef PADDOCK_PROBE_H
#define PADDOCK_PROBE_H

#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/compile.h"

#define PD_PROBE_NAME "paddock-probe"
#define PD_PROBE_CGROUP "/" PD_PROBE_NAME

/* The block is to be freed. Explains its failures. */
int pd_probe_compile(struct pd_block **block);
/*
 * Returns NULL if a child in the probe's cgroup was denied what this process may do; else
 * why not, to be freed.
 */
char *pd_probe_run(void);
/* A killed probe leaves its cgroup. */
void pd_probe_tidy(void);

#endif
