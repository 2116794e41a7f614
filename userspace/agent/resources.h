/* SPDX-License-Identifier: GPL-2.0-only */
/* Every ClusterBoundary and Boundary of the cluster. */
#ifndef PADDOCK_AGENT_RESOURCES_H
#define PADDOCK_AGENT_RESOURCES_H

#include "userspace/agent/resource.h"
#include "userspace/agent/watch.h"

/* So many are compiled at once, and only one of each namespace, so that a slow one holds up no other. */
#define PD_COMPILERS 3

enum pd_resource_kind {
	PD_CLUSTER_BOUNDARIES,
	PD_TENANT_BOUNDARIES,
	PD_RESOURCE_KINDS,
};

struct pd_resources {
	VEC(struct pd_resource *) list; /* by UID */
	struct pd_watch watches[PD_RESOURCE_KINDS];
	bool changed; /* for the caller to clear */
};

void pd_resources_init(struct pd_resources *resources);
/* Moves the watches on, and takes what the compilers have finished. */
void pd_resources_advance(struct pd_api *api, struct pd_resources *resources);
bool pd_resources_have_listed(const struct pd_resources *resources);
bool pd_resources_are_in_step(const struct pd_resources *resources);
/* Its index in the list, or -1. */
ssize_t pd_resources_find(const struct pd_resources *resources, const char *uid);

/* Starts on those that `needs` picks, as far as there is room. */
void pd_resources_compile(struct pd_resources *resources, bool (*needs)(const struct pd_resource *resource),
                          bool on_node);
/* Gives the descriptors that tell when a compiler has ended, and returns how many are running. */
size_t pd_resources_compilers(const struct pd_resources *resources, int descriptors[PD_COMPILERS]);

#endif
