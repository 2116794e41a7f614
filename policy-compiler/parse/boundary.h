/* SPDX-License-Identifier: GPL-2.0-only */
/* The keys of a boundary, but for its rules, selectors and `run`. */
#ifndef PADDOCK_BOUNDARY_H
#define PADDOCK_BOUNDARY_H

#include "policy-compiler/parse/parser.h"

int pd_boundary_parse(struct pd_parser *parser, struct pd_boundary_draft *draft, const struct pd_yaml *root);
void pd_draft_forget_rules(struct pd_boundary_draft *draft);
void pd_draft_free(struct pd_boundary_draft *draft);

#endif
