/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Work that somebody else can stall, as by a FUSE server that never answers. It runs in a child process,
 * since a task that waits so may be unkillable.
 */
#ifndef PADDOCK_WATCHED_H
#define PADDOCK_WATCHED_H

#include "policy-compiler/base/memory.h"

#define PD_STALL_SECONDS 5

/* It has no descriptor but `output`, and so cannot print. */
typedef void pd_watched_work(void *context, int output);

/*
 * Appends what the work wrote, even if it fails. Returns 0 or -errno: -ETIMEDOUT once the child has not run
 * for PD_STALL_SECONDS, or pd_now_ms() passes `deadline_ms`.
 */
int pd_run_watched(pd_watched_work *work, void *context, int64_t deadline_ms, struct pd_text *written);
/* For the work. A failure ends it. */
void pd_watched_write(int output, const void *bytes, size_t length);

#endif
