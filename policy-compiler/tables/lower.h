/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns rules into the patterns of a block's automata. */
#ifndef PADDOCK_LOWER_H
#define PADDOCK_LOWER_H

#include "policy-compiler/tables/patterns.h"

/*
 * `origin` is the rule's PD_ORIGIN(). Findings go to `rule`, unless origin 0 marks it as built in.
 * `only_visible` leaves out the patterns of the host and file-system views.
 */
void pd_lower_rule(struct pd_builder *builder, struct pd_block_patterns *patterns, struct pd_rule *rule,
                   uint32_t origin, bool only_visible);
/* What the tasks of an instance may always do to each other. These come after all rules. */
void pd_lower_built_in_rules(struct pd_builder *builder, struct pd_block_patterns *patterns,
                             const struct pd_model *model);

#endif
