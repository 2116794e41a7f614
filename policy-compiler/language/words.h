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

/* The index of `word`, ignoring case, or -1. */
int pd_word_find(const char *word, const char *const *words, size_t count);

/* Appends words that, as a file object, match exactly this path. They are UTF-8 with no control character. */
void pd_word_path(struct pd_text *words, const char *path, size_t length);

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

/* Appends `FILE:LINE`, `guard NAME (FILE:LINE)`, `default`, `built-in` or the reason's name. */
void pd_word_decider(struct pd_text *words, unsigned reason, unsigned guard, const char *source,
                     unsigned line);

/* Appends `netlink route`, `icmp`, `family 46`... for a PD_SOCKET_KIND(). */
void pd_word_socket(struct pd_text *words, uint32_t kind);
/* The reverse, with `detail` NULL or the second word. Returns 0 or -EINVAL. */
int pd_word_socket_kinds(const char *name, const char *detail, struct pd_range *kinds);
/* Every first word and every netlink protocol, for suggestions. The caller frees the array. */
const char **pd_word_socket_names(bool netlink, size_t *count);

/* A decimal number of at most `limit`, with nothing around it. */
bool pd_word_number(const char *word, uint32_t limit, uint32_t *number);

struct pd_file_system {
	const char *name;
	uint32_t magic;
};

/* Ended by a NULL name. */
extern const struct pd_file_system pd_file_systems[];
/* By mountinfo's name for the type; 0 if it is unknown. */
uint32_t pd_file_system_magic(const char *type);

#endif
