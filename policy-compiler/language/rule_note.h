/* SPDX-License-Identifier: GPL-2.0-only */
/* What a rule names, in the form that travels with its block, so that it can be held against a host later. */
#ifndef PADDOCK_RULE_NOTE_H
#define PADDOCK_RULE_NOTE_H

#include "policy-compiler/language/model.h"

/* Blocks store these numbers. */
enum pd_subject {
	PD_SUBJECT_VISIBLE_PATH,
	PD_SUBJECT_HOST_PATH,
	PD_SUBJECT_FS_PATH,
	PD_SUBJECT_BOUNDARY,
};

struct pd_rule_note {
	enum pd_effect effect;
	enum pd_verb verb;
	enum pd_subject subject;
	uint32_t magic; /* of PD_SUBJECT_FS_PATH */
	unsigned line;
	/* One boundary's name, or a glob for each expansion of braces. A glob keeps a final slash. */
	struct pd_strings names;
};

/* The text of a PD_NOTE_RULE, to be freed. */
char *pd_rule_note_format(const struct pd_rule_note *note);
/* Returns false for a text that this build does not know. */
bool pd_rule_note_parse(const char *text, struct pd_rule_note *note);

static inline void pd_rule_note_free(struct pd_rule_note *note)
{
	pd_strings_free(&note->names);
}

#define AUTO_RULE_NOTE CLEANUP(pd_rule_note_free)

#endif
