/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the log's records into Events on the pods that they are about, within limits for each pod and the
 * node. */
#ifndef PADDOCK_AGENT_DENIALS_H
#define PADDOCK_AGENT_DENIALS_H

#include "userspace/agent/pods.h"
#include "userspace/loader/events.h"

struct pd_pod_denials;

struct pd_denials {
	const char *node;
	uint64_t sent, dropped;
	/* Private. */
	struct pd_log log;
	bool has_read;
	VEC(struct pd_pod_denials *) pods;
	int64_t node_spent_until;
	struct pd_request request;
	struct pd_back_off back_off;
};

void pd_denials_read(struct pd_denials *denials, const struct pd_pods *pods);
/* Call it after each pd_api_wait(). */
void pd_denials_advance(struct pd_api *api, struct pd_denials *denials);

#endif
