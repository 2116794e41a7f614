/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the loaded policy is really in force. */
#ifndef PADDOCK_HEALTH_H
#define PADDOCK_HEALTH_H

#include "userspace/loader/live.h"

/*
 * Appends a sentence for each missing hook and for a failed probe, and prints nothing. Returns whether there
 * was none: every needed hook is attached, and a child in the probe's cgroup was really denied. It may wait
 * for the lock, so do not call it during a change.
 */
bool pd_health_enforcing(const struct pd_live *live, struct pd_strings *problems);

#endif
