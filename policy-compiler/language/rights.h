/* SPDX-License-Identifier: GPL-2.0-only */
/* The rights that verbs and rules stand for, all derived from the table of verbs. */
#ifndef PADDOCK_RIGHTS_H
#define PADDOCK_RIGHTS_H

#include "policy-compiler/language/model.h"

#define PD_ALL_DEVICE_RIGHTS (PD_MAY_READ | PD_MAY_WRITE | PD_MAY_MAKE)

/* The verb's own right, and the weaker ones that allowing it gives too. */
uint16_t pd_verb_granted_rights(enum pd_verb verb);
/* The verb's own right, and those of the stronger verbs that imply it. */
uint16_t pd_verb_denied_rights(enum pd_verb verb);

/* Whether the rule is an allow, or lifts a guard. */
bool pd_rule_grants(const struct pd_rule *rule);
uint16_t pd_rule_rights(const struct pd_rule *rule);

#endif
