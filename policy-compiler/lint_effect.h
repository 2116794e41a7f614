/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings about rules that match, but change nothing because of the other rules. */
#ifndef PADDOCK_LINT_EFFECT_H
#define PADDOCK_LINT_EFFECT_H

#include "policy-compiler/parse/parser.h"

/* The boundary is compiled. */
void pd_lint_effects(struct pd_parser *parser, const struct pd_boundary *boundary);

#endif
