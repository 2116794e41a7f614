/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that the compiler read, kept so that it can read the very same again. */
#ifndef PADDOCK_SNAPSHOT_H
#define PADDOCK_SNAPSHOT_H

#include "policy-compiler/policy.h"

struct pd_kept_file {
	char *name;     /* as the compiler asked for it */
	char *absolute; /* with no link in it; NULL for a pipe */
	struct pd_text content;
	int error; /* of reading it */
};

/* All zeroes is empty. */
struct pd_snapshot {
	VEC(struct pd_kept_file) files; /* a boundary file, then what it includes */
	struct pd_strings boundaries;   /* the names that it defines */
	bool cut_short;                 /* the boundary file is empty, and is no mask */
	bool closed;                    /* no other file exists for it */
	struct pd_snapshot *outer;      /* private */
};

/*
 * Until the matching pop, the host's boundary files come from the snapshot. One that is not closed fetches
 * and keeps what it lacks, from the snapshot that was pushed before it or else from the disk.
 */
void pd_snapshot_push(struct pd_host *host, struct pd_snapshot *snapshot);
void pd_snapshot_pop(struct pd_host *host);

/* Reads one file into a policy of its own, through the snapshot. The policy is to be compiled or freed. */
struct pd_policy *pd_snapshot_parse(struct pd_host *host, struct pd_snapshot *snapshot,
                                    const struct pd_source_file *file,
                                    const struct pd_policy_options *options);
/* Whether it holds the file that this path leads to. */
bool pd_snapshot_holds(const struct pd_snapshot *snapshot, const char *path);
void pd_snapshot_free(struct pd_snapshot *snapshot);

#define AUTO_SNAPSHOT CLEANUP(pd_snapshot_free)

#endif
