// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/roster.h"

void pd_roster_read(const struct pd_block *block, struct pd_roster *roster)
{
	for (const char *note = NULL; block && (note = pd_block_note(block, PD_NOTE_POD, note));) {
		char *copy = pd_strdup(note);
		struct pd_pod pod;

		vec_push(&roster->notes, copy);
		if (pd_pod_from_note(copy, &pod)) {
			vec_push(&roster->pods, pod);
			vec_push(&roster->tenants, 0);
		}
	}
}

void pd_roster_match(struct pd_roster *roster, const struct pd_block *block, bool except,
                     struct pd_pod_list *matched)
{
	VEC(const char *) texts = {0};

	for (struct pd_stored_selector selector = {0};
	     roster->pods.count && pd_block_next_selector(block, &selector);)
		if (selector.type == PD_SELECT_PODS && selector.except == except)
			vec_push(&texts, selector.text);
	for (size_t i = 0; texts.count && i < roster->pods.count; i++) {
		if (pd_any_pod_selector_matches(texts.items, texts.count, except, &roster->pods.items[i]) &&
		    (!(block->flags & PD_BLOCK_TENANT) ||
		     roster->tenants.items[i]++ < PD_MAX_TENANTS_STACKED))
			vec_push(matched, &roster->pods.items[i]);
	}
	vec_free(&texts);
}

void pd_roster_free(struct pd_roster *roster)
{
	vec_free(&roster->tenants);
	vec_free(&roster->pods);
	pd_strings_free(&roster->notes);
}

bool pd_block_names_pods(const struct pd_block *block)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);)
		if (selector.type == PD_SELECT_PODS)
			return true;
	return false;
}
