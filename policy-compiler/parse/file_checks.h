/* SPDX-License-Identifier: GPL-2.0-only */
/* What the host's files reveal about a rule: that it is inert, or covers more or less than it seems to. */
#ifndef PADDOCK_FILE_CHECKS_H
#define PADDOCK_FILE_CHECKS_H

#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/parse/parser.h"

/* What the host reveals about a user's glob. */
int pd_file_rule_check(struct pd_parser *parser, const struct pd_rule *rule, const char *glob);
void pd_file_rule_tell_links(struct pd_parser *parser, const struct pd_rule *rule, const char *glob,
                             const struct pd_links *links);
/* Of a shipped rule, only a mount that does not answer is worth telling. */
void pd_file_rule_tell_silent_mount(struct pd_parser *parser, const struct pd_links *links);

#endif
