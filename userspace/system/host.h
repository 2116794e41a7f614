/* SPDX-License-Identifier: GPL-2.0-only */
/* This machine, as the compiler asks about it. Answers are remembered until the host is freed. */
#ifndef PADDOCK_USERSPACE_HOST_H
#define PADDOCK_USERSPACE_HOST_H

#include "policy-compiler/host/host.h"

#include <sys/types.h>

/* How long one look-up waits. After that, its mount is not asked again. */
#define PD_HOST_PATIENCE_MS 3000

/* The files and mounts of PID 1, or the caller's own if it may not look there. */
struct pd_host *pd_host_new(void);
/* The files and mounts that a process sees. Returns 0 or -errno. */
int pd_host_of_process(pid_t pid, struct pd_host **host);
/* Bounds all the look-ups in a process's files together. The time is by pd_now_ms(). */
void pd_host_set_deadline(struct pd_host *host, int64_t deadline_ms);
void pd_host_free(struct pd_host *host);

static inline void pd_host_cleanup(struct pd_host **host)
{
	pd_host_free(*host);
}

#define AUTO_HOST CLEANUP(pd_host_cleanup)

#endif
