// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/aliases.h"

#include "policy-compiler/host/unit_files.h"

#include <string.h>

static const char *after(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

/* The real name that the block recorded for the selector, or NULL. */
static const char *followed_to(const struct pd_block *block, const char *glob)
{
	AUTO_FREE char *start = pd_format(PD_ALIAS_STATEMENT "%s ", glob);

	for (const char *note = NULL; (note = pd_block_note(block, PD_NOTE_STATEMENT, note));)
		if (after(note, start))
			return after(note, start);
	return NULL;
}

void pd_alias_drift(struct pd_host *host, const struct pd_block *block, struct pd_strings *drift)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		AUTO_FREE char *now = NULL;
		const char *before;

		if (selector.type != PD_SELECT_UNIT)
			continue;
		now = pd_unit_behind_alias(host, selector.text);
		before = followed_to(block, selector.text);
		if (strcmp(now ?: "", before ?: "") != 0)
			vec_push(drift, pd_format("%s was an alias of %s and is now one of %s", selector.text,
			                          before ?: "no unit", now ?: "no unit"));
	}
}

bool pd_alias_accounts_for(const struct pd_block *block, const char *line)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		const char *real = selector.type == PD_SELECT_UNIT ? followed_to(block, selector.text) : NULL;
		AUTO_FREE char *words = real ? pd_selector_words(selector.type, selector.except, real) : NULL;

		if (words && !strcmp(after(line, "select ") ?: "", words))
			return true;
	}
	return after(line, PD_ALIAS_STATEMENT);
}
