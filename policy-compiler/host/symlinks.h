/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel sees paths with their symbolic links resolved, so rules must follow the host's links. */
#ifndef PADDOCK_SYMLINKS_H
#define PADDOCK_SYMLINKS_H

#include "policy-compiler/host/host.h"

#include <errno.h>

#define PD_MAX_LINK_TARGETS 1024  /* of one glob */
#define PD_LOOK_UP_BUDGET 2000000 /* directory entries that a policy's wildcards may be compared with */

/* All zeroes is empty. */
struct pd_links {
	struct pd_strings globs;    /* what the glob also covers */
	struct pd_strings followed; /* the links on the way there */
	struct pd_strings upward;   /* those globs that come of a link to a directory above itself */
	bool met_users;             /* some link or directory was left alone because users may change it */
	char *untrusted;            /* the first link that was left alone, unless a wildcard led to it */
	char *unseen;               /* a place that could not be searched */
	int unseen_error;
};

/*
 * Follows the links that `glob` names up to its first `**`, outside /proc. It leaves alone those that a user
 * other than root could have planted, and lists no directory that such a user can fill.
 */
void pd_links_find(struct pd_host *host, const char *glob, size_t *budget, struct pd_links *links);
void pd_links_free(struct pd_links *links);

/* Where a path leads. Past a place that stops the look-up, its names are kept as they are. */
struct pd_resolved {
	char *path;
	struct pd_node node; /* all zeroes if nothing was found */
	int error;           /* of the last look-up */
	bool linked;         /* some link was followed */
	bool open_to_users;  /* one of them may change it, or a directory on the way */
	bool made_by_user;   /* one of them could have put the node there */
	char *untrusted, *unseen;
};

/* Without `any_links`, it stops at a link that a user could have planted. It always stops at /proc. */
struct pd_resolved pd_path_resolve(struct pd_host *host, const char *path, bool any_links);
void pd_resolved_free(struct pd_resolved *resolved);

#define AUTO_RESOLVED CLEANUP(pd_resolved_free)

/* The path, to be freed, and the node. What users could have made counts only if the host is
 * `as_tasks_see_it`. */
char *pd_links_resolve(struct pd_host *host, const char *path, struct pd_node *node);

/* Whether somebody other than root may add entries to the directory. */
bool pd_node_takes_users_files(const struct pd_node *directory);

static inline bool pd_means_absent(int error)
{
	return error == -ENOENT || error == -ENOTDIR || error == -ELOOP || error == -ENAMETOOLONG;
}

/* Why a place could not be searched, as a clause. To be freed. */
char *pd_unseen_words(const char *place, int error);

#endif
