/* SPDX-License-Identifier: GPL-2.0-only */
/* Learns the API servers' own addresses, for when the Service in front of them does not work. */
#ifndef PADDOCK_AGENT_ENDPOINTS_H
#define PADDOCK_AGENT_ENDPOINTS_H

#include "userspace/agent/api.h"

/* All zeroes is ready. */
struct pd_endpoints {
	struct pd_request request;
	struct pd_back_off back_off;
};

/* Call it after each pd_api_wait(), while the server answers. Returns whether `api` has new ones. */
bool pd_endpoints_advance(struct pd_api *api, struct pd_endpoints *endpoints);

#endif
