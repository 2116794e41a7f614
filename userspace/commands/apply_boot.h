/* SPDX-License-Identifier: GPL-2.0-only */
/* `apply --boot`, where nobody is there to mend a file, and refusing them all would confine nothing. */
#ifndef PADDOCK_APPLY_BOOT_H
#define PADDOCK_APPLY_BOOT_H

#include "policy-compiler/policy.h"
#include "userspace/commands/apply_plan.h"
#include "userspace/output/output.h"

/* Applies each file that it can, and the stored version of each other one. It fails if there was any such. */
enum pd_exit pd_apply_each(const struct pd_apply_request *request, struct pd_host *host,
                           const struct pd_source_files *files);

#endif
