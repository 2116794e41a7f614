/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A proposal as YAML. Every value is one line with no control character, so it can end no comment or scalar.
 */
#ifndef PADDOCK_LEARN_PROPOSAL_TEXT_H
#define PADDOCK_LEARN_PROPOSAL_TEXT_H

#include "userspace/learn/proposal.h"

/* To be freed. */
char *pd_proposal_text(const struct pd_proposal *proposal);
/* The same without the heading, the version, the name and the default. */
char *pd_proposal_entries(const struct pd_proposal *proposal);

#endif
