/* SPDX-License-Identifier: GPL-2.0-only */
/* The `select` block. */
#ifndef PADDOCK_SELECTORS_H
#define PADDOCK_SELECTORS_H

#include "policy-compiler/parse/parser.h"

int pd_selectors_parse(struct pd_parser *parser, struct pd_model *model, const struct pd_yaml *node);

#endif
