/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lets go of pinned objects. The kernel may free a detached program while a task in the hook's old
 * trampoline has yet to call it, and then crashes. So programs outlive their links, in PD_RETIRED.
 */
#ifndef PADDOCK_RELEASE_H
#define PADDOCK_RELEASE_H

#include <stdbool.h>

/* Detaches a directory of links and programs, and retires the programs. Explains its failures. */
int pd_release_hooks(const char *directory);
/* Under the lock: frees the retired programs, or warns and keeps them beside PD_PINS for the next call. */
void pd_release_retired(void);
bool pd_any_retired(void);
/* A directory of maps. */
int pd_release_maps(const char *directory);

#endif
