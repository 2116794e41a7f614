/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which changed links a refresh may take up. Root in a boundary makes links that look like the
 * administrator's, and nobody watches a refresh.
 */
#ifndef PADDOCK_APPLY_LINKS_H
#define PADDOCK_APPLY_LINKS_H

#include "userspace/loader/live.h"
#include "userspace/versions/store.h"

/* Set the first three, and leave the rest zero. */
struct pd_link_review {
	struct pd_host *host;
	const struct pd_live *live;
	const struct pd_block *loaded;
	char *declined; /* why the boundary must stay as it is */
	char *kept;     /* why it still denies something that its links no longer lead to */
};

/* As pd_version_parse(), for compiling the loaded boundary again. */
struct pd_policy *pd_link_review_parse(struct pd_link_review *review, const struct pd_version *version);
void pd_link_review_free(struct pd_link_review *review);

#endif
