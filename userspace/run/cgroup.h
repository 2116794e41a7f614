/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's cgroup: a child of a transient scope under systemd, and of the root without it. */
#ifndef PADDOCK_RUN_CGROUP_H
#define PADDOCK_RUN_CGROUP_H

#include "userspace/run/job.h"

#define PD_JOB_IN_SCOPE "job"

/* Sets the job's `cgroup`. `path` is to be freed. Under systemd the caller moves into the scope. */
int pd_job_cgroup_make(struct pd_job *job, char **path);
/* Does not wait. */
void pd_job_cgroup_kill(int cgroup);
/* Kills what is in it and waits for that. One that is absent counts as removed. */
int pd_job_cgroup_remove(const char *path);

#endif
