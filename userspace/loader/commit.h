/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts a change in force. Each function that can fail explains why: see output.h. */
#ifndef PADDOCK_LOADER_COMMIT_H
#define PADDOCK_LOADER_COMMIT_H

#include "userspace/loader/change.h"

/* Makes every refusal that committing would, and changes nothing. */
int pd_change_check(struct pd_change *change);
/* Loads, upgrades or repairs the programs if need be, publishes, and provokes a denial. Call it once. */
int pd_change_commit(struct pd_change *change);
/* Ends a trial load, under the lock. If somebody has applied a boundary meanwhile, all stays. */
int pd_change_unload_if_empty(const struct pd_change *change);

/* Drops everything, whatever its layout, and waits until the kernel has let go of it. */
int pd_unload(bool *was_loaded);

#endif
