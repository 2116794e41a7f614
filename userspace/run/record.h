/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What must be undone after a job, kept in a directory so that anybody can do it:
 *
 *   cgroup               its path, written before the cgroup is made
 *   credentials/NAME     what the job reads
 *   issued/NAME/secret   root's copy of that, and in `revoke` the command that ends it
 *
 * The directory is locked for as long as the front or the keeper lives.
 */
#ifndef PADDOCK_RUN_RECORD_H
#define PADDOCK_RUN_RECORD_H

#include "userspace/run/job.h"

#define PD_STATE_DIRECTORY "/run/paddock"
#define PD_JOB_RECORDS PD_STATE_DIRECTORY "/jobs"

/* Sets the job's `id`, `record` and `user`. `user` is a name, or NULL for a throwaway one. */
int pd_job_claim(struct pd_job *job, const char *user);
/* Kills the job and undoes everything, the record last. It can be repeated. */
int pd_job_dispose(const char *id);
/* Disposes of the jobs whose front and keeper were both killed. */
void pd_jobs_sweep(void);

#endif
