/* SPDX-License-Identifier: GPL-2.0-only */
/* What other commands need to know about `paddock run`. Each function that can fail explains why. */
#ifndef PADDOCK_RUN_H
#define PADDOCK_RUN_H

#include "policy-compiler/policy.h"

/* A job's boundary is loaded as PREFIX ID-NAME. Its cgroup is /PREFIX ID, or .../PREFIX ID.scope/job. */
#define PD_RUN_PREFIX PD_RESERVED_PREFIX "run-"
/* $CREDENTIALS, in the job's mount namespace. */
#define PD_RUN_CREDENTIALS "/run/paddock/credentials"

/* The limit that a job gets, with the defaults filled in; 0 for none. */
static inline uint64_t pd_run_limit(const struct pd_run_spec *run, enum pd_limit limit)
{
	static const uint64_t defaults[PD_LIMITS] = {
	        [PD_LIMIT_MEMORY] = 1 << 30, [PD_LIMIT_PROCESSES] = 512, [PD_LIMIT_STORAGE] = 512 << 20};

	return run->limit[limit] ?: defaults[limit];
}

/* Before compiling: adds what every job may do with its /tmp, workdir and credentials. */
int pd_run_add_rules(struct pd_policy *policy, struct pd_boundary *boundary, const char *workdir);

/* Whether the cgroup is a job's, or lies below one. It may have gone. */
bool pd_run_owns(const char *cgroup);
/*
 * Kills that job and returns once its scratch is wiped, its credentials are withdrawn and revoked, and its
 * cgroup and boundary are gone. For any other cgroup it does nothing. Do not hold a change's lock.
 */
int pd_run_end(const char *cgroup);

#endif
