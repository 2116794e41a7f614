// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/proposal.h"

#include "policy-compiler/language/words.h"

#include <string.h>

const char *pd_section_name(enum pd_proposal_section section)
{
	static const char *const names[] = {"select", "except", "include", "allow",   "deny",   "audit",
	                                    "quiet",  "guards", "waive",   "guarded", "refused"};

	return names[section];
}

void pd_proposal_add(struct pd_proposal *proposal, enum pd_proposal_section section, const char *guard,
                     const char *key, char *text)
{
	vec_push(&proposal->items, (struct pd_proposed){section, guard, key, text, NULL});
}

void pd_proposal_allow(struct pd_proposal *proposal, enum pd_verb verb, char *text, char *wider)
{
	vec_push(&proposal->items,
	         (struct pd_proposed){PD_SECTION_ALLOW, "", pd_verb_name(verb), text, wider});
}

static void item_free(struct pd_proposed *item)
{
	free(item->text);
	free(item->wider);
}

void pd_proposal_free(struct pd_proposal *proposal)
{
	vec_each(item, &proposal->items)
		item_free(item);
	vec_free(&proposal->items);
}

static int rank_of(const char *key)
{
	return pd_word_find(key, pd_verb_names, PD_VERBS);
}

static int compare_items(const void *left, const void *right)
{
	const struct pd_proposed *one = left, *other = right;

	return (int)one->section - (int)other->section
	               ?: strcmp(one->guard, other->guard)
	               ?: rank_of(one->key) - rank_of(other->key)
	               ?: strcmp(one->key, other->key) ?: strcmp(one->text, other->text);
}

void pd_proposal_sort(struct pd_proposal *proposal)
{
	struct pd_proposed *items = proposal->items.items;
	size_t kept = 0;

	if (items)
		qsort(items, proposal->items.count, sizeof(*items), compare_items);
	vec_each(item, &proposal->items) {
		if (kept && !compare_items(item, &items[kept - 1]))
			item_free(item);
		else
			items[kept++] = *item;
	}
	proposal->items.count = kept;
}
