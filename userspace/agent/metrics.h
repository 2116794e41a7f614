/* SPDX-License-Identifier: GPL-2.0-only */
/* Leaves the node's counts, and whether it is ready, in a directory that the DaemonSet's pod serves. */
#ifndef PADDOCK_AGENT_METRICS_H
#define PADDOCK_AGENT_METRICS_H

#include "userspace/agent/denials.h"
#include "userspace/agent/enforcer.h"

#define PD_AGENT_PUBLIC PD_AGENT_STATE "/public"

struct pd_metrics {
	const struct pd_api *api;
	struct pd_enforcer *enforcer;
	const struct pd_denials *denials;
	bool enforcing; /* as the last survey found */
	/* Private. */
	struct pd_child survey;
};

/* Starts a survey, unless one is running. */
void pd_metrics_start(struct pd_metrics *metrics);
/* Takes a finished one. If the node has changed under the policy, it has the enforcer refresh that. */
void pd_metrics_advance(struct pd_metrics *metrics);

#endif
