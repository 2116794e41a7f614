/* SPDX-License-Identifier: GPL-2.0-only */
/* Questions about files and named unix sockets: their links, mounts, owners and device numbers. */
#ifndef PADDOCK_QUESTION_FILE_H
#define PADDOCK_QUESTION_FILE_H

#include "policy-compiler/language/diagnostics.h"
#include "policy-compiler/query/question_facts.h"

/* Returns 0, or -EINVAL after an error. */
int pd_question_take_file(struct pd_question *question, const struct pd_asker *asker, const char *text,
                          const struct pd_error_place *place);

#endif
