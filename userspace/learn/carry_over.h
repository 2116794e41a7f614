/* SPDX-License-Identifier: GPL-2.0-only */
/* A loaded boundary's events show only what it lacks, so what it has is read back from its notes. */
#ifndef PADDOCK_LEARN_CARRY_OVER_H
#define PADDOCK_LEARN_CARRY_OVER_H

#include "userspace/learn/proposal.h"

/* Starts from the selectors, rules and waivers that a loaded boundary tells of. */
void pd_proposal_carry_over(struct pd_proposal *proposal, const struct pd_block *block);

#endif
