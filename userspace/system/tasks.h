/* SPDX-License-Identifier: GPL-2.0-only */
/* The tasks of a cgroup and its descendants. These print nothing. */
#ifndef PADDOCK_TASKS_H
#define PADDOCK_TASKS_H

#include "policy-compiler/base/memory.h"

#include <sys/types.h>

struct pd_pids {
	pid_t *items;
	size_t count, capacity;
};

/* Appends the processes. Free them with vec_free(). */
void pd_tasks_list(const char *cgroup, struct pd_pids *pids);

/* Resets the TCP connections that the frozen tasks hold, and appends `LOCAL PEER` for each. */
void pd_tasks_disconnect(const char *cgroup, struct pd_strings *connections);

#endif
