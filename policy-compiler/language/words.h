/* SPDX-License-Identifier: GPL-2.0-only */
/* The policy language's words, which rules, `explain`, the log and `learn` share. */
#ifndef PADDOCK_WORDS_H
#define PADDOCK_WORDS_H

#include "policy-compiler/language/model.h"

#define PD_CAPABILITIES 41

extern const char *const pd_verb_names[PD_VERBS];
extern const char *const pd_guard_names[PD_GUARDS];
extern const char *const pd_interface_names[PD_INTERFACES];
extern const char *const pd_capability_names[PD_CAPABILITIES];
/* One word each: `default`, `rule`, `guard`, `too-deep`... */
extern const char *const pd_reason_names[PD_REASONS];

/* These take any number, since records come from the kernel: one out of range is "unknown". */
const char *pd_verb_name(unsigned verb);
const char *pd_guard_name(unsigned guard);
const char *pd_reason_name(unsigned reason);
/* A clause for people, as "the path is too deep to follow". */
const char *pd_reason_meaning(unsigned reason);
/* `allow`, `deny`, `audit`... */
const char *pd_effect_name(enum pd_effect effect);

/* The name that has this number, or "unknown". */
const char *pd_word_at(unsigned number, const char *const *names, size_t count);
/* The index of `word`, ignoring case, or -1. */
int pd_word_find(const char *word, const char *const *words, size_t count);

/* Appends words that, as a file object, match exactly this path. They are UTF-8 with no control character. */
void pd_word_path(struct pd_text *words, const char *path, size_t length);

/* Appends `FILE:LINE`, `guard NAME (FILE:LINE)`, `default`, `built-in` or the reason's name. */
void pd_word_decider(struct pd_text *words, unsigned reason, unsigned guard, const char *source,
                     unsigned line);

/* A decimal number of at most `limit`, with nothing around it. */
bool pd_word_number(const char *word, uint32_t limit, uint32_t *number);

/* `N` or `LOW-HIGH`. */
bool pd_range_parse(const char *word, uint32_t limit, struct pd_range *range);

/* Whether the name is 1 to 63 letters, digits, `.`, `_` and `-`, starting with a letter or digit. */
bool pd_boundary_name_valid(const char *name);

#endif
