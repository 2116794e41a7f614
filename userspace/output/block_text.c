// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/output/block_text.h"

#include <string.h>

const char *pd_block_mode(const struct pd_block *block)
{
	if (block->flags & PD_BLOCK_QUARANTINE)
		return "quarantine";
	return block->flags & PD_BLOCK_AUDIT_MODE ? "audit" : "enforce";
}

void pd_block_selectors(const struct pd_block *block, struct pd_strings *selectors)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);)
		vec_push(selectors, pd_selector_words(selector.type, selector.except, selector.text));
}

bool pd_block_selects_by_annotation(const struct pd_block *block)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		if (selector.type == PD_SELECT_ANNOTATION)
			return true;
	}
	return false;
}

static void sorted_statements(const struct pd_block *block, struct pd_strings *lines)
{
	AUTO_STRINGS struct pd_strings selectors = {0};

	vec_reserve(lines, 1);
	if (!block)
		return;
	pd_block_selectors(block, &selectors);
	vec_each(selector, &selectors)
		vec_push(lines, pd_format("select %s", *selector));
	for (const char *note = NULL; (note = pd_block_note(block, PD_NOTE_STATEMENT, note));)
		vec_push(lines, pd_strdup(note));
	qsort(lines->items, lines->count, sizeof(char *), pd_compare_strings);
}

void pd_block_difference(const struct pd_block *block, const struct pd_block *other, struct pd_strings *lines)
{
	AUTO_STRINGS struct pd_strings ours = {0}, theirs = {0};

	sorted_statements(block, &ours);
	sorted_statements(other, &theirs);
	vec_each(line, &ours) {
		if ((line == ours.items || pd_compare_strings(line, line - 1)) &&
		    !bsearch(line, theirs.items, theirs.count, sizeof(char *), pd_compare_strings))
			vec_push(lines, pd_strdup(*line));
	}
}
