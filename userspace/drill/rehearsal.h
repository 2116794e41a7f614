/* SPDX-License-Identifier: GPL-2.0-only */
/* Proves recovery on a decoy workload, through the same functions as the commands. */
#ifndef PADDOCK_DRILL_REHEARSAL_H
#define PADDOCK_DRILL_REHEARSAL_H

#include "userspace/drill/names.h"
#include "userspace/drill/results.h"

/* Adds the boundary PD_DRILL_RECOVERY, to a policy that may use reserved names. */
int pd_drill_add_recovery(struct pd_policy *policy);
/* Takes a decoy workload under that boundary through seal, quarantine and recovery. */
void pd_drill_recovery(struct pd_drill_results *results);

#endif
