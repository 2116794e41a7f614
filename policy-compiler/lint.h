/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings about rules that are valid, but probably not what their author wants. */
#ifndef PADDOCK_LINT_H
#define PADDOCK_LINT_H

#include "policy-compiler/parse/parser.h"

void pd_lint(struct pd_parser *parser, const struct pd_boundary *boundary);

#endif
