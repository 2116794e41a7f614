/* SPDX-License-Identifier: GPL-2.0-only */
/* The `run` block. */
#ifndef PADDOCK_RUN_SPEC_H
#define PADDOCK_RUN_SPEC_H

#include "policy-compiler/parse/parser.h"

int pd_run_spec_parse(struct pd_parser *parser, struct pd_boundary_draft *draft, const struct pd_yaml *node);

#endif
