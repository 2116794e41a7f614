/* SPDX-License-Identifier: GPL-2.0-only */
/* What makes checks slower on this host than they could be. */
#ifndef PADDOCK_LOADER_SLOW_PATHS_H
#define PADDOCK_LOADER_SLOW_PATHS_H

#include "policy-compiler/base/memory.h"

/*
 * Appends a sentence for each cache or fast path that is off, and for each tracing program that the kernel
 * has skipped. None is a failure. Some can be told only while the programs are loaded.
 */
void pd_slow_paths(struct pd_strings *notes);

#endif
