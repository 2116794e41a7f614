/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells the cluster what is in force on this node, in the node's own NodeReport. If each node wrote to the
 * boundaries instead, every other node would hear of each such write.
 */
#ifndef PADDOCK_AGENT_NODE_REPORT_H
#define PADDOCK_AGENT_NODE_REPORT_H

#include "userspace/agent/enforcer.h"

struct pd_node_report {
	const char *node, *namespace;
	/* Private. */
	struct pd_request request;
	struct pd_back_off back_off;
	struct pd_digest sent, sending;
	uint64_t publications; /* when it was last compared */
	int64_t due;           /* 0 if it has nothing new */
};

/* Call it after each pd_api_wait(). */
void pd_node_report_advance(struct pd_api *api, struct pd_node_report *report,
                            const struct pd_enforcer *enforcer);

#endif
