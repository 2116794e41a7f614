// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/successors.h"

void pd_successors_start(struct pd_successors *successors)
{
	struct pd_words *always = &successors->always;

	always->count = 0;
	pd_words_add(always, successors->set->items, successors->set->count);
	pd_builder_spend(successors->builder, 4 * always->count);
	if (always->count)
		successors->always_number = pd_intern(&successors->always_sets, always->items, always->count);
}

uint32_t pd_successor(struct pd_successors *successors)
{
	struct pd_words *set = successors->set;
	uint32_t number;

	if (!successors->always.count)
		return successors->close(successors->context);
	vec_push(set, successors->always_number);
	number = pd_intern(&successors->transitions, set->items, set->count);
	pd_builder_spend(successors->builder, 4 * set->count + 8);
	if (number == successors->results.count) {
		pd_builder_spend(successors->builder, 8 * set->count + 40);
		set->count--;
		pd_words_add(set, successors->always.items, successors->always.count);
		vec_push(&successors->results, successors->close(successors->context));
	}
	return successors->results.items[number];
}

void pd_successors_free(struct pd_successors *successors)
{
	vec_free(&successors->always);
	pd_interned_free(&successors->always_sets);
	pd_interned_free(&successors->transitions);
	vec_free(&successors->results);
}
