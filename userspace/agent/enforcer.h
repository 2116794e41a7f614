/* SPDX-License-Identifier: GPL-2.0-only */
/* Has the kernel follow what choosing.h decides: what to compile, and when to publish it. */
#ifndef PADDOCK_AGENT_ENFORCER_H
#define PADDOCK_AGENT_ENFORCER_H

#include "userspace/agent/pods.h"
#include "userspace/agent/resources.h"
#include "userspace/system/digest.h"

struct pd_enforcer {
	struct pd_resources resources;
	struct pd_pods pods;
	bool holds;            /* the kernel is holding back the pods that are not judged */
	char *trouble;         /* why the last publication failed; or NULL */
	bool is_behind;        /* there is something to compile or to publish */
	uint64_t publications; /* that were tried */
	/* Private. */
	uint64_t generation; /* of the live policy, when it was last looked at */
	struct pd_digest published;
	bool node_selects_pods; /* one of the node's own enforcing boundaries does */
	bool has_repaired, was_in_step;
	size_t one_by_one; /* so many blocks are still to be published alone, to find one that the loader
	                      refuses */
	int64_t gathering; /* milliseconds */
	int64_t due;       /* of the next publication; 0 if none is */
};

/* Looks for changes that others made to the live policy, and restores the roster if it is gone. */
void pd_enforcer_inspect(struct pd_enforcer *enforcer);
/* Call it after each pd_api_wait(). */
void pd_enforcer_advance(struct pd_api *api, struct pd_enforcer *enforcer);
bool pd_enforcer_is_in_step(const struct pd_enforcer *enforcer);
/* Deletes the texts that are not needed, and tries again what may have failed for the node's sake. */
void pd_enforcer_tidy(struct pd_enforcer *enforcer);
/* Checks the programs, and compiles what is loaded again. */
void pd_enforcer_refresh(struct pd_enforcer *enforcer);

#endif
