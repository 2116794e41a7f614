/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that stays in one cgroup, on one CPU, and acts on request while the test changes things around
 * it. */
#ifndef SELFTESTS_WORKER_H
#define SELFTESTS_WORKER_H

#include "selftests/kernel/support/guest.h"

struct worker {
	pid_t pid;
	int channel;
};

/* It ends when the caller does, if not stopped before. */
struct worker worker_start(const char *cgroup);
int worker_do(struct worker worker, action_fn *action, const char *target);
void worker_stop(struct worker worker);

#endif
