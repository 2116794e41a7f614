/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns rules into the patterns of a block's automata. */
#ifndef PADDOCK_LOWER_H
#define PADDOCK_LOWER_H

#include "policy-compiler/tables/patterns.h"

/* `origin` is the rule's PD_ORIGIN(). Findings go to `rule`, unless origin 0 marks it as built in. */
void pd_lower_rule(struct pd_builder *builder, struct pd_block_patterns *patterns, struct pd_rule *rule,
                   uint32_t origin);

#endif
