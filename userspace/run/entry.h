/* SPDX-License-Identifier: GPL-2.0-only */
/* The last steps before the command. It has no entry pass, so the boundary holds from the join. */
#ifndef PADDOCK_RUN_ENTRY_H
#define PADDOCK_RUN_ENTRY_H

#include "userspace/run/job.h"

/* Gives up every privilege, joins the cgroup and becomes the command. */
_Noreturn void pd_job_enter(const struct pd_job *job);

#endif
