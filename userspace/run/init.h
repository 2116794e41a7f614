/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * PID 1 of a job's namespace: when it exits, the kernel kills all the rest. It leads the job's session, so
 * that the command's process group is no orphan and can be suspended.
 */
#ifndef PADDOCK_RUN_INIT_H
#define PADDOCK_RUN_INIT_H

#include "userspace/run/job.h"

/* The body of that process. `channel` leads to the keeper. */
_Noreturn void pd_job_init(const struct pd_job *job, int channel);

#endif
