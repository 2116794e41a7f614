/* SPDX-License-Identifier: GPL-2.0-only */
/* Stopping the tasks of a cgroup and its descendants. These print nothing, and return 0 or -errno. */
#ifndef PADDOCK_RECOVERY_TASKS_H
#define PADDOCK_RECOVERY_TASKS_H

#include "policy-compiler/base/memory.h"

#include <sys/types.h>

struct pd_pids {
	pid_t *items;
	size_t count, capacity;
};

/* Appends the processes. Free them with vec_free(). */
void pd_tasks_list(const char *cgroup, struct pd_pids *pids);

/* A cgroup that does not exist has no task, so it is no failure. -ETIMEDOUT if a task is stuck in the kernel.
 */
int pd_tasks_freeze(const char *cgroup);
int pd_tasks_thaw(const char *cgroup);
int pd_tasks_kill(const char *cgroup);

/* Resets the TCP connections that the frozen tasks hold, and appends `LOCAL PEER` for each. */
void pd_tasks_disconnect(const char *cgroup, struct pd_strings *connections);

#endif
