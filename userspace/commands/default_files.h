/* SPDX-License-Identifier: GPL-2.0-only */
/* The boundary files that `apply` takes when it is given none. */
#ifndef PADDOCK_DEFAULT_FILES_H
#define PADDOCK_DEFAULT_FILES_H

#include "policy-compiler/base/memory.h"

/*
 * A local file stands in for a packaged one of the same name, and switches it off if it is empty or a link to
 * /dev/null. Explains its failures.
 */
int pd_default_files(struct pd_strings *paths);

#endif
