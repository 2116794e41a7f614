/* SPDX-License-Identifier: GPL-2.0-only */
/* `apply --refresh`, which follows the host and changes no rule. */
#ifndef PADDOCK_APPLY_REFRESH_H
#define PADDOCK_APPLY_REFRESH_H

#include "userspace/commands/apply_plan.h"
#include "userspace/output/output.h"

/*
 * Compiles again, from its stored version, each loaded boundary that has drifted. One that cannot be
 * refreshed stays as it is, and is a finding. If none has drifted it takes no lock, and prints nothing.
 */
enum pd_exit pd_apply_refresh(const struct pd_apply_request *request);

#endif
