/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes and removes a drill's directory, cgroups, boundaries and records. */
#ifndef PADDOCK_DRILL_SCENE_H
#define PADDOCK_DRILL_SCENE_H

#include "userspace/drill/names.h"

/* One drill runs at a time. Returns a descriptor to hold until the end. These explain their failures. */
int pd_drill_lock(void);
int pd_drill_make_scene(void);
int pd_drill_make_cgroup(const char *cgroup);
/* Removes all that a drill makes, this one or a killed one. `as_attached` is as in struct pd_change. */
int pd_drill_clear_scene(bool as_attached);
/* Calls `act` between two clearings. An interruption takes effect once everything is cleared away. */
int pd_drill_perform(int (*act)(void *context), void *context, bool as_attached);

#endif
