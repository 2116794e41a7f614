/* SPDX-License-Identifier: GPL-2.0-only */
/* Where systemd puts a unit, whether or not it is running. */
#ifndef PADDOCK_UNIT_H
#define PADDOCK_UNIT_H

/* Asks systemd for the unit's slice. `path` is to be freed. Explains its failures. */
int pd_unit_cgroup(const char *unit, char **path);

#endif
