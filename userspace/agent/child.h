/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a function in a process of its own. What it allocates goes with it, and neither a crash nor a limit
 * that it passes takes the agent along.
 */
#ifndef PADDOCK_AGENT_CHILD_H
#define PADDOCK_AGENT_CHILD_H

#include "policy-compiler/base/memory.h"

#include <sys/types.h>

/* All zeroes is not running. */
struct pd_child {
	pid_t pid;
	int ended; /* readable once it has */
	int output, messages;
};

/* All zeroes is empty. */
struct pd_child_result {
	int status; /* what the function returned; negative if it was killed or could not start */
	struct pd_text output;
	char *complaint; /* its standard error, as one line */
};

/* `work` returns an exit status. */
void pd_child_start(struct pd_child *child, int (*work)(const void *context), const void *context);
bool pd_child_has_ended(const struct pd_child *child);
/* Waits for it. */
void pd_child_finish(struct pd_child *child, struct pd_child_result *result);
void pd_child_cancel(struct pd_child *child);
void pd_child_result_free(struct pd_child_result *result);

#define AUTO_CHILD_RESULT CLEANUP(pd_child_result_free)

#endif
