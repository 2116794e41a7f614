/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The attached programs. One load is one directory, which is built under a temporary name and renamed when
 * whole; only then do the others go. So an upgrade, a repair and recovery from a kill are the same steps.
 *
 *   hooks-DIGEST-N/NAME           a link
 *   hooks-DIGEST-N/NAME-program   its program. An optional one has a link only while some boundary needs it.
 *   hooks-DIGEST-N/required       a label: the names of the links that must be there
 *   hooks-DIGEST-N/maps           a label: NAME=ID for each pinned map that these programs use
 *
 * `flags` are a struct pd_image's. Whatever changes something needs the lock, and explains its failures.
 */
#ifndef PADDOCK_HOOKS_H
#define PADDOCK_HOOKS_H

#include "policy-compiler/base/memory.h"

struct pd_hooks {
	unsigned attached;
	bool this_build;
};

/* Looks at the soundest load, and appends a sentence for each thing that it lacks. */
struct pd_hooks pd_hooks_inspect(uint32_t flags, struct pd_strings *problems);

/* Pins again any map that attached programs use and whose pin was removed. */
int pd_hooks_restore_maps(void);
/* Afterwards this build's programs, and no others, are attached, with the optional ones that `flags` need. */
int pd_hooks_ensure(uint32_t flags, bool *loaded);
/*
 * Attaches only the optional programs that `flags` need and `old_flags` did not, unless the basic programs
 * must make way for the extended ones. All must be this build's.
 */
int pd_hooks_extend(uint32_t old_flags, uint32_t flags, bool *loaded);
/* Names the programs that `flags` need, each in one list. All must be this build's. It needs no lock. */
int pd_hooks_list(uint32_t flags, struct pd_strings *attached, struct pd_strings *unattached);
/* Detaches the optional programs that `flags` do not need. */
void pd_hooks_trim(uint32_t flags);
/* Detaches everything, and removes all that is pinned. */
int pd_hooks_remove_all(void);

#endif
