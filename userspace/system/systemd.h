/* SPDX-License-Identifier: GPL-2.0-only */
/* All that paddock asks of systemd. Each function that can fail explains why: see output.h. */
#ifndef PADDOCK_SYSTEM_SYSTEMD_H
#define PADDOCK_SYSTEM_SYSTEMD_H

#include <stdbool.h>

bool pd_systemd_is_running(void);

/* Where systemd puts a unit, whether or not that is running. `path` is to be freed. */
int pd_systemd_unit_cgroup(const char *unit, char **path);
/* Moves this process into a new transient scope, whose subtree it may manage. `path` is to be freed. */
int pd_systemd_enter_scope(const char *unit, const char *description, char **path);

#endif
