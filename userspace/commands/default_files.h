/* SPDX-License-Identifier: GPL-2.0-only */
/* The boundary files that `apply` takes when it is given none. */
#ifndef PADDOCK_DEFAULT_FILES_H
#define PADDOCK_DEFAULT_FILES_H

#include "policy-compiler/policy.h"

/*
 * A local file stands in for a packaged one of the same name, and switches it off if it is empty or a link to
 * /dev/null. Warnings go to the policy. Explains its failures, after which it has still listed what it could.
 */
int pd_default_files(struct pd_policy *policy, struct pd_source_files *files);

#endif
