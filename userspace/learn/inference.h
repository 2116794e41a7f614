/* SPDX-License-Identifier: GPL-2.0-only */
/* From uses to a boundary. This prints nothing and asks no kernel. */
#ifndef PADDOCK_LEARN_INFERENCE_H
#define PADDOCK_LEARN_INFERENCE_H

#include "policy-compiler/policy.h"
#include "userspace/learn/lesson.h"
#include "userspace/learn/proposal.h"

/*
 * Adds rules, sorts them, and proves that they allow each use that is not withheld. Returns NULL, or else why
 * not, to be freed.
 */
char *pd_proposal_make(struct pd_proposal *proposal, const struct pd_lesson *lesson);

/* Compiles its text, without the guards in the set `waived`. NULL after an error, which `policy` has. */
const struct pd_block *pd_proposal_compile(const struct pd_proposal *proposal, struct pd_policy *policy,
                                           unsigned waived);

#endif
