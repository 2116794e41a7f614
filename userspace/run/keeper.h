/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Owns all that a job has. It never waits for the front, so deadlines hold while that is stopped or stalled.
 */
#ifndef PADDOCK_RUN_KEEPER_H
#define PADDOCK_RUN_KEEPER_H

#include "userspace/run/job.h"

/* The body of that process. `channel` leads to the front. */
_Noreturn void pd_job_keep(struct pd_job *job, int channel);

#endif
