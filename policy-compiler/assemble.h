/* SPDX-License-Identifier: GPL-2.0-only */
/* From a parsed boundary to its model and its block. */
#ifndef PADDOCK_ASSEMBLE_H
#define PADDOCK_ASSEMBLE_H

#include "policy-compiler/parse/parser.h"

/* Holds the boundary, with its includes, to the limits on files and rules, and adds it to the policy's count.
 */
int pd_draft_count(struct pd_parser *parser, struct pd_boundary_draft *draft);
/* Folds includes and guards into the model. */
int pd_draft_assemble(struct pd_parser *parser, struct pd_boundary_draft *draft);
/* Compiles the model, and reports what that reveals. */
int pd_draft_compile(struct pd_parser *parser, struct pd_boundary_draft *draft);

#endif
