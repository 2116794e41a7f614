/* SPDX-License-Identifier: GPL-2.0-only */
/* Imposing and lifting a quarantine. The loader's lock also orders changes to the store. */
#ifndef PADDOCK_RECOVERY_IMPOSE_H
#define PADDOCK_RECOVERY_IMPOSE_H

#include "userspace/recovery/quarantine.h"

/* Freezes, disconnects, stores and denies. `reason` may be NULL. Imposing it again keeps the first record. */
int pd_quarantine_impose(const struct pd_cgroup *cgroup, const char *reason,
                         struct pd_quarantine *quarantine);
/* Checks nothing: see recover.h. */
int pd_quarantine_lift(const char *cgroup);

#endif
