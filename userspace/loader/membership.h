/* SPDX-License-Identifier: GPL-2.0-only */
/* Which boundaries hold in which cgroups. */
#ifndef PADDOCK_MEMBERSHIP_H
#define PADDOCK_MEMBERSHIP_H

#include "policy-compiler/tables/evaluate.h"
#include "userspace/loader/live.h"

#include <sys/types.h>

/* All zeroes is empty. */
struct pd_cgroup {
	char *path;
	uint64_t id;
	size_t depth;                                /* 0 for the root */
	struct pd_cgroup_level level[PD_MAX_LEVELS]; /* the top ones */
	char *names;                                 /* private */
};

/* `path` may lack its first slash, or start with the mount point. These explain their failures. */
int pd_cgroup_find(const char *path, struct pd_cgroup *cgroup);
int pd_cgroup_of_process(pid_t pid, struct pd_cgroup *cgroup);
/* For one that need not exist: levels that do not have ID 0. */
void pd_cgroup_foresee(const char *path, struct pd_cgroup *cgroup);
void pd_cgroup_free(struct pd_cgroup *cgroup);

#define AUTO_CGROUP CLEANUP(pd_cgroup_free)

/* `image` may be NULL. */
struct pd_membership pd_cgroup_membership(const struct pd_image *image, const struct pd_cgroup *cgroup);

struct pd_instance {
	const struct pd_block *block; /* NULL marks a cgroup under more boundaries than can stack */
	char *path;                   /* of its top cgroup */
	uint64_t id;
	bool named; /* it counts as `boundary NAME` */
};

struct pd_instances {
	struct pd_instance *items;
	size_t count, capacity;
};

/* Appends those that exist now, but for the probe's, parents first. Explains its failures. */
int pd_instances_find(const struct pd_image *image, struct pd_instances *instances);
void pd_instances_free(struct pd_instances *instances);

#define AUTO_INSTANCES CLEANUP(pd_instances_free)

#endif
