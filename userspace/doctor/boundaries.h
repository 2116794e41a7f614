/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The boundaries under which `doctor --thorough` makes its calls. One allows every verb by a rule, and each
 * verb has one that denies only that verb. They bear a drill's names, so that either command clears up after
 * both.
 */
#ifndef PADDOCK_DOCTOR_BOUNDARIES_H
#define PADDOCK_DOCTOR_BOUNDARIES_H

#include "userspace/drill/names.h"

#define PD_ALLOWING PD_DRILL_CGROUP "/allowing"
#define PD_DENYING(verb_name) PD_DRILL_CGROUP "/denying-" verb_name
/*
 * It keeps the guards `cgroups` and `other-processes`, and denies reading the decoys. It lies in another
 * instance, whose tasks can so make the cgroup that it excepts.
 */
#define PD_GUARDED PD_DENYING("kernel") "/guarded"
#define PD_EXCEPTED_NAME "guarded/excepted"

/* To be freed. */
char *pd_denying_cgroup(enum pd_verb verb);
/* Makes their cgroups and puts them in force, leaving attached programs as they are. Explains its failures.
 */
int pd_doctor_load_boundaries(void);

#endif
