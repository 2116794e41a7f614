/* SPDX-License-Identifier: GPL-2.0-only */
/* From a file object to its patterns: braces, other spellings, links and host mounts each multiply it. */
#ifndef PADDOCK_FILE_RULE_H
#define PADDOCK_FILE_RULE_H

#include "policy-compiler/parse/parser.h"

/* Fills in the object of a file verb, or of a unix socket's path. */
int pd_file_rule_parse(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                       const char *text);

#endif
