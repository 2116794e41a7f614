/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last version of each boundary file that applied, with the files that it included. The boot falls back
 * on it, and a refresh compiles it again. The loader's lock orders changes to the store.
 */
#ifndef PADDOCK_VERSIONS_STORE_H
#define PADDOCK_VERSIONS_STORE_H

#include "userspace/loader/change.h"
#include "userspace/recovery/record.h"
#include "userspace/versions/snapshot.h"

struct pd_version {
	char *name;
	struct pd_record record; /* empty but for `fault` if it is damaged */
};

struct pd_versions {
	struct pd_version *items;
	size_t count, capacity;
};

void pd_versions_read(struct pd_versions *versions);
void pd_versions_free(struct pd_versions *versions);

#define AUTO_VERSIONS CLEANUP(pd_versions_free)

/* The path from the root, with its links left as they are, so that it names one file over time. To be freed.
 */
char *pd_version_path(const char *name);

/* The stored version of the snapshot's file, or NULL. It may be damaged. */
const struct pd_version *pd_version_of(const struct pd_versions *versions,
                                       const struct pd_snapshot *snapshot);
bool pd_version_equals(const struct pd_version *version, const struct pd_snapshot *snapshot);
bool pd_version_defines(const struct pd_version *version, const char *boundary);
/* Whether the administrator has removed that boundary since. */
bool pd_version_lost(const struct pd_version *version, const char *boundary);
/* Whether it is a version of the block's file, and has that boundary. */
bool pd_version_holds(const struct pd_version *version, const struct pd_block *block);
/* Reads a sound version into a policy, which is to be compiled or freed. */
struct pd_policy *pd_version_parse(struct pd_host *host, const struct pd_version *version,
                                   const struct pd_policy_options *options);

/* These only warn of a failure, since the policy is in force whether or not it can be stored. */
void pd_version_store(const struct pd_snapshot *snapshot);
void pd_versions_note_removal(const char *boundary);
/* Drops the versions of files that have gone, unless the change still has a boundary from them. Call it after
 * storing. */
void pd_versions_tidy(const struct pd_change *change);

#endif
