/* SPDX-License-Identifier: GPL-2.0-only */
/* What a job sees of the file system: the host's tree, with its own /tmp, /proc, terminals and workdir. */
#ifndef PADDOCK_RUN_MOUNTS_H
#define PADDOCK_RUN_MOUNTS_H

#include "userspace/run/job.h"

/* Each returns the descriptor of a new file system that is mounted nowhere yet. */
int pd_job_mounts_make_scratch(uint64_t bytes);
int pd_job_mounts_make_terminals(void);

/* Refuses a directory that would cover the job's own mounts, or be covered by them. */
int pd_job_mounts_check_workdir(const char *path);
/* In init: moves into a new mount namespace, furnishes it, and changes to the job's directory. */
int pd_job_mounts_enter(const struct pd_job *job);

#endif
