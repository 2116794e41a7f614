/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel sees paths with their symbolic links resolved, so rules must follow the host's links. */
#ifndef PADDOCK_SYMLINKS_H
#define PADDOCK_SYMLINKS_H

#include "policy-compiler/host/host.h"

#define PD_MAX_LINK_TARGETS 1024  /* of one glob */
#define PD_LOOK_UP_BUDGET 2000000 /* directory entries that a policy's wildcards may be compared with */

/* All zeroes is empty. */
struct pd_links {
	struct pd_strings globs;    /* what the glob also covers */
	struct pd_strings followed; /* the links on the way there */
	char *untrusted;            /* the first link that was left alone */
	char *unseen;               /* the first place that could not be searched */
};

/*
 * Follows the links that `glob` names up to its first `**`, outside /proc. With `only_trusted`, it leaves
 * alone those that a user other than root could have planted.
 */
void pd_links_find(struct pd_host *host, const char *glob, bool only_trusted, size_t *budget,
                   struct pd_links *links);
void pd_links_free(struct pd_links *links);

/* The path with every link outside /proc resolved, to be freed. `node` is all zeroes if nothing is there. */
char *pd_links_resolve(struct pd_host *host, const char *path, struct pd_node *node);

#endif
