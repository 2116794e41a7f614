/* SPDX-License-Identifier: GPL-2.0-only */
/* Replaces the agent's part of the live policy, and leaves the node's own boundaries as they are. */
#ifndef PADDOCK_AGENT_PUBLISHING_H
#define PADDOCK_AGENT_PUBLISHING_H

#include "userspace/agent/kubelet.h"
#include "userspace/agent/resource.h"
#include "userspace/system/digest.h"

struct pd_publication {
	const struct pd_kubelet *kubelet;
	VEC(const struct pd_resource *) resources; /* each has a new block, or keeps the one that is loaded */
	VEC(const char *) pods;                    /* the notes of those that are judged */
	bool holds;                                /* the other pods cannot start */
	bool repairs;                              /* also check the programs, and upgrade them */
};

/* Waits. Returns NULL, or an error to be freed. If `generation` was the live one, it stays so. */
char *pd_publication_commit(const struct pd_publication *publication, uint64_t *generation);
/* Of all but the blocks. */
struct pd_digest pd_publication_digest(const struct pd_publication *publication);
void pd_publication_free(struct pd_publication *publication);

#define AUTO_PUBLICATION CLEANUP(pd_publication_free)

/* Takes the agent's part out, and unloads paddock if that was all. Explains its failures. */
int pd_publication_withdraw(void);

#endif
