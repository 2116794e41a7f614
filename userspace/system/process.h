/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc says about a process. */
#ifndef PADDOCK_PROCESS_H
#define PADDOCK_PROCESS_H

#include "policy-compiler/query/question.h"

#include <sys/types.h>

/* Whether a link in /proc/PID, such as "ns/net", leads where PID 1's does. */
bool pd_process_shares(pid_t pid, const char *link);
/* What counts is the root of the mount namespace, so a process that only called chroot has the host's. */
bool pd_process_has_own_root(pid_t pid);
/* The value of a line of /proc/PID/status, such as "Seccomp", to be freed; or NULL. */
char *pd_process_status(pid_t pid, const char *key);

/*
 * Makes the process the asker, but keeps a user that is set. The caller frees `view`. Explains its failures.
 */
int pd_process_as_asker(pid_t pid, struct pd_asker *asker);

#endif
