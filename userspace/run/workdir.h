/* SPDX-License-Identifier: GPL-2.0-only */
/* The caller's directory as a job sees it: at the same path, with its owner's files belonging to the job. */
#ifndef PADDOCK_RUN_WORKDIR_H
#define PADDOCK_RUN_WORKDIR_H

#include "userspace/run/job.h"

/* Returns the descriptor of a detached copy of the current directory. It needs the job's own /proc. */
int pd_workdir_map(const struct pd_job *job);
/* Mounts that copy and changes to it. */
int pd_workdir_enter(const struct pd_job *job, int workdir);

#endif
