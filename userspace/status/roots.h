/* SPDX-License-Identifier: GPL-2.0-only */
/* The root directories under which the tasks of an instance run. */
#ifndef PADDOCK_STATUS_ROOTS_H
#define PADDOCK_STATUS_ROOTS_H

#include "policy-compiler/host/host.h"

/* All zeroes is empty. */
struct pd_roots {
	bool shares_hosts;
	bool too_many_mounts;      /* in some namespace, which is left out */
	VEC(struct pd_host *) own; /* one for each mount namespace with another root, up to a few */
};

/* It touches none of the tasks' files, so it never waits for them. */
void pd_roots_find(struct pd_host *host, const char *cgroup, struct pd_roots *roots);
void pd_roots_free(struct pd_roots *roots);

#define AUTO_ROOTS CLEANUP(pd_roots_free)

#endif
