/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups as selectors see them: one by its path, or all in a walk. */
#ifndef PADDOCK_CGROUP_TREE_H
#define PADDOCK_CGROUP_TREE_H

#include "policy-compiler/tables/evaluate.h"

#include <sys/types.h>

/* All zeroes is empty. */
struct pd_cgroup {
	char *path;
	uint64_t id;
	size_t depth;                                /* 0 for the root */
	struct pd_cgroup_level level[PD_MAX_LEVELS]; /* the top ones */
	char *names;                                 /* private */
};

/* `path` may lack its first slash, or start with the mount point. These explain their failures. */
int pd_cgroup_find(const char *path, struct pd_cgroup *cgroup);
int pd_cgroup_of_process(pid_t pid, struct pd_cgroup *cgroup);
/* For one that need not exist: levels that do not have ID 0. */
void pd_cgroup_foresee(const char *path, struct pd_cgroup *cgroup);
void pd_cgroup_free(struct pd_cgroup *cgroup);

#define AUTO_CGROUP CLEANUP(pd_cgroup_free)

/* How many cgroups a walk visits in a subtree that a user owns, so that no user can make it take long. */
#define PD_MAX_WALKED_FOR_USER 4096

/* All zeroes but for `visit` is ready to start. */
struct pd_cgroup_walk {
	/* Returns whether to look below the cgroup, which the next fields describe. */
	bool (*visit)(struct pd_cgroup_walk *walk);
	void *context;
	const char *path;
	struct pd_cgroup_level level[PD_MAX_LEVELS];
	size_t depth;
	bool tenant_made; /* a user or a confined task made it, or one above it */
	/* If not NULL, gets a sentence for each subtree that was left unfinished. */
	struct pd_strings *notes;
};

/* Parents first, as deep as selectors see. Explains its failures. */
int pd_cgroups_walk(struct pd_cgroup_walk *walk);

#endif
