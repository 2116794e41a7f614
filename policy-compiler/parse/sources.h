/* SPDX-License-Identifier: GPL-2.0-only */
/* Files and directories of boundaries. */
#ifndef PADDOCK_SOURCES_H
#define PADDOCK_SOURCES_H

#include "policy-compiler/parse/parser.h"

/* As pd_policy_add_path() and pd_policy_add_text(). */
int pd_sources_add_path(struct pd_parser *parser, const char *path);
int pd_sources_add_text(struct pd_parser *parser, const char *name, const char *text, size_t length);

#endif
