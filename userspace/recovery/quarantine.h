/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A quarantine is a boundary with no rules that selects one cgroup by its path, and a record that brings it
 * back. Both are named after a digest of that path. Functions that can fail explain why.
 */
#ifndef PADDOCK_QUARANTINE_H
#define PADDOCK_QUARANTINE_H

#include "userspace/loader/change.h"
#include "userspace/recovery/record.h"

#define PD_QUARANTINE_KIND "quarantine"

struct pd_quarantine {
	char *name;
	char *cgroup;            /* NULL if the record is too damaged to tell */
	struct pd_record record; /* cgroup, boundary..., time, reason, connection... */
	bool stored, in_force;
	struct pd_block *block; /* private */
};

struct pd_quarantines {
	struct pd_quarantine *items;
	size_t count, capacity;
};

void pd_quarantine_free(struct pd_quarantine *quarantine);
void pd_quarantines_free(struct pd_quarantines *quarantines);

#define AUTO_QUARANTINE CLEANUP(pd_quarantine_free)
#define AUTO_QUARANTINES CLEANUP(pd_quarantines_free)

/* Reads an operand: a path that need not exist, but that a selector could match. */
int pd_quarantine_target(const char *path, struct pd_cgroup *cgroup);
/* What is known of that cgroup's quarantine, which may be nothing. */
void pd_quarantine_find(const struct pd_live *live, const char *cgroup, struct pd_quarantine *quarantine);
/* Appends those that are stored, in force, or both. */
void pd_quarantines_find(const struct pd_live *live, struct pd_quarantines *quarantines);
/* NULL if it is both soundly stored and in force, else a sentence to be freed. */
char *pd_quarantine_problem(const struct pd_quarantine *quarantine);
/* Appends, once each, the boundaries in the record and those that select the cgroup now. */
void pd_quarantine_boundaries(const struct pd_quarantine *quarantine, const struct pd_live *live,
                              struct pd_strings *names);

/* Adds it to the change, which borrows its block. */
int pd_quarantine_put(struct pd_quarantine *quarantine, struct pd_change *change);
/* Finds them all, and adds to the change each that is not in force. */
int pd_quarantines_restore(struct pd_change *change, struct pd_quarantines *quarantines);
/* The same as a change of its own, for when the boundaries could not be applied. */
int pd_quarantines_restore_alone(void);
/* Whether the store may hold any. It needs nothing of the kernel. */
bool pd_quarantines_stored(void);
/* Prints the fault of each stored record that has one, and returns whether there was any. */
bool pd_quarantines_complain(void);

#endif
