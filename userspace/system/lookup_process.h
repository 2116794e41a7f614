/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Does look-ups in a child process, so that the caller can stop waiting. Neither an alarm nor a thread would
 * do: a task that waits for a disk or a FUSE server may be unkillable, and its process then cannot exit.
 */
#ifndef PADDOCK_LOOKUP_PROCESS_H
#define PADDOCK_LOOKUP_PROCESS_H

#include "userspace/system/lookup.h"

#include <sys/types.h>

/* All zeroes has no child. The first look-up starts one, which keeps that look-up's root. */
struct pd_lookup_process {
	pid_t pid;
	int socket;
};

/* As pd_look_up(), but gives -ETIMEDOUT at `deadline_ms` by pd_now_ms(). */
int pd_look_up_until(struct pd_lookup_process *process, int root, const struct pd_lookup *lookup,
                     int64_t deadline_ms, struct pd_text *answer);
void pd_lookup_process_end(struct pd_lookup_process *process);

#endif
