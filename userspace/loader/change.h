/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One all-or-nothing change of the live policy: begin, edit, then see commit.h. The lock is held from begin
 * to end, so keep that short. Each function that can fail explains why: see output.h.
 */
#ifndef PADDOCK_CHANGE_H
#define PADDOCK_CHANGE_H

#include "policy-compiler/language/launcher.h"
#include "userspace/loader/membership.h"

/* All zeroes has not begun. */
struct pd_change {
	struct pd_live live;                 /* as it was at the start */
	VEC(const struct pd_block *) blocks; /* as they will be; the probe's is not among them */
	VEC(struct pd_binding) bindings;
	struct pd_launchers launchers; /* besides the shipped ones */
	/* The caller may set these. */
	bool confine_self; /* it may put this process under a boundary */
	bool quick;        /* skip the walk of all cgroups, which only new selectors need */
	bool as_attached; /* use the loaded programs as they are, unless the policy needs the extended ones */
	uint64_t starting; /* the cgroup of the container whose OCI hook makes this change */
	/* Set by checking or committing. */
	size_t instances; /* unless `quick` */
	bool loaded_programs;
	bool published;
	/* Private. */
	struct pd_strings bound; /* paths of the cgroups that this change binds */
	bool locked;
	int lock;
	int records; /* the lock of container_records.h, if `annotation` selectors have needed it */
};

/* Whether this host can enforce, and this process can reach what is loaded. */
int pd_change_check_host(void);
/* Checks the host, waits for the lock, and starts from the live policy. */
int pd_change_begin(struct pd_change *change);
/* Drops only the lock: the change can still be read, but no longer committed. */
void pd_change_unlock(struct pd_change *change);
/* Drops the lock, and whatever was not committed. */
void pd_change_end(struct pd_change *change);

#define AUTO_CHANGE CLEANUP(pd_change_end)

const struct pd_block *pd_change_find(const struct pd_change *change, const char *name);
/* Adds or replaces by name. The block is borrowed until the end. */
void pd_change_put(struct pd_change *change, const struct pd_block *block);
/* Its bindings go with it. Returns whether it was there. */
bool pd_change_remove(struct pd_change *change, const char *name);
/* Makes the cgroup an instance until the cgroup or the boundary goes. */
int pd_change_bind(struct pd_change *change, const char *name, const struct pd_cgroup *cgroup);

#endif
