/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the files that a glob names now, with a bounded amount of work. */
#ifndef PADDOCK_MATCHES_H
#define PADDOCK_MATCHES_H

#include "policy-compiler/host/symlinks.h"

#define PD_MAX_SEARCHED 4096 /* directory entries for one glob */

struct pd_file_match {
	const char *named; /* the path that the glob spells */
	const struct pd_resolved *resolved;
	const char *rest; /* "" for one file; else the part of the glob that was not searched */
};

struct pd_file_search {
	struct pd_host *host;
	bool any_links; /* else a user's link ends a path, and is no match for a wildcard */
	size_t budget;  /* directory entries. With none, it stops at the first wildcard. */
	/* Returns whether the match counts. Beneath `**`, the search ends with the first that does. */
	bool (*visit)(void *context, const struct pd_file_match *match);
	void *context;

	bool found;
	bool incomplete;
	bool timed_out;
	char *unseen; /* the words for a file system that could not be asked; to be freed */
};

/* A final `**` is not searched, since it matches its directory too. Beneath `**`, only `any_links` follows a
 * link. */
void pd_file_search_run(struct pd_file_search *search, const char *glob);

#endif
