/* SPDX-License-Identifier: GPL-2.0-only */
/* The NodeReports of the whole cluster. */
#ifndef PADDOCK_AGENT_REPORTS_H
#define PADDOCK_AGENT_REPORTS_H

#include "userspace/agent/resources.h"

struct pd_report;

struct pd_reports {
	VEC(struct pd_report *) list;
	struct pd_watch watch;
	/* A node that has stopped enforcing cannot always say so, but its pod of the DaemonSet is then not
	 * ready. */
	struct json_object *ready_pods; /* the listing of each, by UID */
	struct pd_watch pod_watch;
	bool changed; /* for the caller to clear */
};

/* What the nodes say of a resource's present generation. It points into the reports. */
struct pd_tally {
	size_t in_force, failed;
	const char *node, *error; /* of the failed node whose name comes first */
};

void pd_reports_init(struct pd_reports *reports, const char *namespace);
void pd_reports_advance(struct pd_api *api, struct pd_reports *reports);
bool pd_reports_are_in_step(const struct pd_reports *reports);
/* One for each resource, in their order. To be freed. */
struct pd_tally *pd_reports_tally(const struct pd_reports *reports, const struct pd_resources *resources);

#endif
