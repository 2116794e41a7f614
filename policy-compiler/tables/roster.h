/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The roster lists the pods that the node's agent has judged, so that `pods` selectors can be matched
 * whenever an image is linked. It lies in the notes of one boundary, which also holds back the pods that it
 * lacks.
 */
#ifndef PADDOCK_ROSTER_H
#define PADDOCK_ROSTER_H

#include "policy-compiler/language/pod_selector.h"
#include "policy-compiler/tables/block.h"

#define PD_ROSTER "paddock-unjudged-pods"

/* All zeroes is empty. */
struct pd_roster {
	VEC(struct pd_pod) pods;
	struct pd_strings notes; /* the pods point into these */
	VEC(unsigned) tenants;   /* for each pod, how many tenants' boundaries have been given it */
};

struct pd_pod_list {
	const struct pd_pod **items;
	size_t count, capacity;
};

/* Appends the pods that the block lists. It may be NULL. */
void pd_roster_read(const struct pd_block *block, struct pd_roster *roster);
/* Appends the pods that the boundary's `pods` select, or except. Call it once for each. */
void pd_roster_match(struct pd_roster *roster, const struct pd_block *block, bool except,
                     struct pd_pod_list *matched);
void pd_roster_free(struct pd_roster *roster);

#define AUTO_ROSTER CLEANUP(pd_roster_free)

bool pd_block_names_pods(const struct pd_block *block);

#endif
