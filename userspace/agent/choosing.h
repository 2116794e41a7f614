/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides which boundaries this node needs and which pods may start. A node loads only the boundaries that
 * select one of its pods, and a pod is judged once all of its own are loaded.
 */
#ifndef PADDOCK_AGENT_CHOOSING_H
#define PADDOCK_AGENT_CHOOSING_H

#include "userspace/agent/pods.h"
#include "userspace/agent/resources.h"

/* Marks the resources that are wanted, and the pods that are ready. `holds` is as in struct pd_enforcer. */
void pd_choose(struct pd_resources *resources, struct pd_pods *pods, bool in_step, bool holds);
/* Refuses the tenants' new blocks that there is no place for. */
void pd_refuse_misfits(struct pd_resources *resources);

#endif
