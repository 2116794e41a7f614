/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules that a job gets on top of its boundary's. */
#ifndef PADDOCK_RUN_RULES_H
#define PADDOCK_RUN_RULES_H

#include "policy-compiler/policy.h"

/* Before compiling: adds what every job may do with its /tmp, workdir and credentials. */
int pd_run_add_rules(struct pd_policy *policy, struct pd_boundary *boundary, const char *workdir);

#endif
