/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts the object of a check into the words of the policy language. */
#ifndef PADDOCK_OBJECT_WORDS_H
#define PADDOCK_OBJECT_WORDS_H

#include "policy-compiler/language/model.h"

/* The object of a check, as struct pd_event holds it. */
struct pd_checked {
	enum pd_verb verb;
	enum pd_kind kind;
	enum pd_right right;
	const uint32_t *key; /* PD_KEY_WORDS */
	const char *text;
	size_t text_length;
};

/* Appends the words for exactly that object, which a rule and `explain` both take. */
void pd_word_object(struct pd_text *words, const struct pd_checked *checked);

#endif
