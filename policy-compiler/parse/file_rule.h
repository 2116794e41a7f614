/* SPDX-License-Identifier: GPL-2.0-only */
/* From a file object to its patterns: braces, other spellings, links and host mounts each multiply it. */
#ifndef PADDOCK_FILE_RULE_H
#define PADDOCK_FILE_RULE_H

#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/parse/parser.h"

/* Fills in the object of a file verb, or of a unix socket's path. */
int pd_file_rule_parse(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                       const char *text);

/* Whether the workload may do more, the more that the rule covers. */
bool pd_rule_widens(const struct pd_rule *rule);

/*
 * Sees what a glob leads to before its rule does, and may change that. Returns whether to record the answer
 * even if it is empty, so that the return of a link is noticed.
 */
typedef bool pd_link_reviewer(void *context, const struct pd_rule *rule, const char *glob,
                              struct pd_links *links);
/* It holds for every rule that is read until it is set to NULL. */
void pd_file_rule_set_reviewer(pd_link_reviewer *review, void *context);

#endif
