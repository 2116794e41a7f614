/* SPDX-License-Identifier: GPL-2.0-only */
/* From the words of `explain` and `expect` to the facts that a hook would gather. */
#ifndef PADDOCK_QUESTION_H
#define PADDOCK_QUESTION_H

#include "policy-compiler/language/diagnostics.h"
#include "policy-compiler/query/question_facts.h"

/* `object` names one thing: no wildcard or range. Returns 0, or -EINVAL after an error at `at`. */
int pd_question_parse(struct pd_question *question, const struct pd_asker *asker, enum pd_verb verb,
                      const char *object, struct pd_position at, struct pd_diagnostics *diagnostics);
/* For one whose `peer_boundary` has no guards, so that the peer is `host` too. */
void pd_question_about_unguarded_peer(struct pd_question *question);
struct pd_answer pd_question_ask(const struct pd_question *question, const struct pd_block *block);
void pd_question_free(struct pd_question *question);

/* What decided, in the words of pd_word_decider(). The caller frees it. */
char *pd_answer_decider(const struct pd_answer *answer, const struct pd_block *block);

#endif
