// SPDX-License-Identifier: GPL-2.0-only
/* The text is five numbers, and then a newline before each name. No rule can hold a newline. */
#include "policy-compiler/language/rule_note.h"

#include <stdio.h>
#include <string.h>

char *pd_rule_note_format(const struct pd_rule_note *note)
{
	struct pd_text text = {0};

	pd_text_printf(&text, "%u %u %u %u %u", note->effect, note->verb, note->subject, note->magic,
	               note->line);
	vec_each(name, &note->names)
		pd_text_printf(&text, "\n%s", *name);
	return pd_text_take(&text);
}

bool pd_rule_note_parse(const char *text, struct pd_rule_note *note)
{
	unsigned effect, verb, subject;

	if (sscanf(text, "%u %u %u %u %u", &effect, &verb, &subject, &note->magic, &note->line) != 5 ||
	    effect > PD_QUIET || verb >= PD_VERBS || subject > PD_SUBJECT_BOUNDARY)
		return false;
	note->effect = effect;
	note->verb = verb;
	note->subject = subject;
	while ((text = strchr(text, '\n'))) {
		text++;
		vec_push(&note->names, pd_strndup(text, strcspn(text, "\n")));
	}
	return note->names.count;
}
