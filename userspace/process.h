/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc says about a process. These print nothing. */
#ifndef PADDOCK_PROCESS_H
#define PADDOCK_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether a link in /proc/PID, such as "ns/net", leads where PID 1's does. */
bool pd_process_shares(pid_t pid, const char *link);
/* What counts is the root of the mount namespace, so a process that only called chroot has the host's. */
bool pd_process_has_own_root(pid_t pid);

#endif
