/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings about rules that miss the host's files which they seem to name. The boundary is compiled. */
#ifndef PADDOCK_LINT_FILES_H
#define PADDOCK_LINT_FILES_H

#include "policy-compiler/parse/parser.h"

/* Unless the options ask for lint, it lists no directory. */
void pd_lint_files(struct pd_parser *parser, const struct pd_boundary *boundary);

#endif
