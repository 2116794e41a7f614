/* SPDX-License-Identifier: GPL-2.0-only */
/* One item under `pods`. */
#ifndef PADDOCK_POD_SELECTORS_H
#define PADDOCK_POD_SELECTORS_H

#include "policy-compiler/parse/parser.h"

/* Returns the selector's text, to be freed, or NULL after an error. */
char *pd_pod_selector_parse(struct pd_parser *parser, const struct pd_yaml *item, bool except);

#endif
