/* SPDX-License-Identifier: GPL-2.0-only */
/* The mounts of a process. */
#ifndef PADDOCK_MOUNTINFO_H
#define PADDOCK_MOUNTINFO_H

#include "policy-compiler/host/host.h"

/* Appends the lines of a /proc/PID/mountinfo. Returns 0 or -errno. */
int pd_mountinfo_read(const char *path, struct pd_mounts *mounts);
void pd_mounts_free(struct pd_mounts *mounts);

#endif
