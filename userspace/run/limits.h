/* SPDX-License-Identifier: GPL-2.0-only */
/* The limits that the kernel enforces for a job. The keeper adds `time`, and the front `output`. */
#ifndef PADDOCK_RUN_LIMITS_H
#define PADDOCK_RUN_LIMITS_H

#include "userspace/run/job.h"

#define PD_LIMIT_BIT(limit) (1U << (limit))

/* All zeroes has none imposed. They last as long as the cgroup, whatever becomes of this process. */
struct pd_limits {
	struct bpf_object *egress;
	int totals; /* the map of its variables */
};

/* Needs the job's `cgroup`. Fails on a limit that this host cannot enforce. */
int pd_limits_impose(struct pd_limits *limits, const struct pd_job *job);
/* The bits of those that the job has run into. `storage` shows only while the scratch is full. */
unsigned pd_limits_reached(const struct pd_limits *limits, const struct pd_job *job);
/* Lifts the throttles, under which a killed task could take very long to exit. */
void pd_limits_release(int cgroup);

const char *pd_limit_name(enum pd_limit limit);
/* As the boundary file would say it. To be freed. */
char *pd_limit_words(enum pd_limit limit, uint64_t value);

#endif
