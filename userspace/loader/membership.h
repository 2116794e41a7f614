/* SPDX-License-Identifier: GPL-2.0-only */
/* Which boundaries hold in which cgroups. */
#ifndef PADDOCK_MEMBERSHIP_H
#define PADDOCK_MEMBERSHIP_H

#include "userspace/loader/cgroup_tree.h"
#include "userspace/loader/live.h"

/* `image` may be NULL. */
struct pd_membership pd_cgroup_membership(const struct pd_image *image, const struct pd_cgroup *cgroup);

struct pd_instance {
	const struct pd_block *block; /* NULL marks a cgroup of root's under more boundaries than can stack */
	char *path;                   /* of its top cgroup */
	uint64_t id;
	bool named; /* it counts as `boundary NAME` */
};

struct pd_instances {
	struct pd_instance *items;
	size_t count, capacity;
	struct pd_strings notes; /* a sentence for what tenants made and the list leaves out */
};

/* Appends those that exist now, but for the probe's, parents first. Explains its failures. */
int pd_instances_find(const struct pd_image *image, struct pd_instances *instances);
void pd_instances_free(struct pd_instances *instances);

#define AUTO_INSTANCES CLEANUP(pd_instances_free)

#endif
