/* SPDX-License-Identifier: GPL-2.0-only */
/* From `verb: object` to rules. */
#ifndef PADDOCK_RULES_H
#define PADDOCK_RULES_H

#include "policy-compiler/parse/parser.h"

/* `rule` gives the effect, guard, verb, text and position. */
int pd_rule_parse(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule rule);
/* A mapping from verbs to objects. */
int pd_rules_parse(struct pd_parser *parser, struct pd_rule_set *set, const struct pd_yaml *node,
                   enum pd_effect effect, enum pd_guard guard);

#endif
