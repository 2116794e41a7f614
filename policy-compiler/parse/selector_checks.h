/* SPDX-License-Identifier: GPL-2.0-only */
/* Selectors that are well formed, but can select nothing on any host. */
#ifndef PADDOCK_SELECTOR_CHECKS_H
#define PADDOCK_SELECTOR_CHECKS_H

#include "policy-compiler/language/diagnostics.h"

/* Warns of those that could be meant, however unlikely. Returns -EINVAL after an error about the others. */
int pd_selectors_check(struct pd_diagnostics *diagnostics, const struct pd_model *model);

#endif
