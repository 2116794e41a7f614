/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One run of a command under a passing boundary. A lock on its cgroup shows that its `learn` is still alive.
 */
#ifndef PADDOCK_LEARN_TRIAL_H
#define PADDOCK_LEARN_TRIAL_H

#include "userspace/learn/recording.h"

#include <pwd.h>

struct pd_trial {
	const struct pd_block *block; /* in audit mode, called pd_trial_name() */
	char **command_line;
	const struct passwd *user; /* NULL for the caller's */
	uint64_t seconds;
};

/* Also its cgroup's. To be freed. */
char *pd_trial_name(void);
/* Loads the block, runs the command in a fresh cgroup under it, and takes both away again. */
int pd_record_trial(struct pd_recording *recording, const struct pd_trial *trial);

#endif
