/* SPDX-License-Identifier: GPL-2.0-only */
/* The agent's two long-running roles. Each returns only if it cannot start, and explains why. */
#ifndef PADDOCK_AGENT_ROLES_H
#define PADDOCK_AGENT_ROLES_H

/* As a service of each node: keeps the kernel in step with the cluster's boundaries and the node's pods. */
int pd_agent_serve_node(void);
/* In one ordinary pod: checks each resource, and sums the nodes' reports into its `status`. */
int pd_agent_write_statuses(void);

#endif
