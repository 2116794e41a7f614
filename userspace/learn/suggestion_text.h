/* SPDX-License-Identifier: GPL-2.0-only */
/* A suggestion beside its record. */
#ifndef PADDOCK_LEARN_SUGGESTION_TEXT_H
#define PADDOCK_LEARN_SUGGESTION_TEXT_H

#include "userspace/learn/suggestion.h"
#include "userspace/output/output.h"

/* As indented YAML, with the advice in a comment. */
void pd_suggestion_print(const struct pd_suggestion *suggestion);
/* The keys `suggestion`, which is shaped like a boundary, and `advice`; each only if there is any. */
void pd_suggestion_add_json(struct json_object *record, const struct pd_suggestion *suggestion);

#endif
