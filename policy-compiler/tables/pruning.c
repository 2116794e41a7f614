// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/pruning.h"

#define NONE UINT32_MAX

static bool is_star(const struct pd_pruned_position *position)
{
	return position->repeats && (position->takes_any || position->ends);
}

/* The `rest` that is left once this position is passed. */
static uint32_t continuation(const struct pd_pruned_position *position)
{
	return position->ends ? 0 : position[1].rest;
}

/* Works back from the end of the pattern that was added last. */
static void finish_pattern(struct pd_pruning *pruning)
{
	uint32_t number = pruning->positions.count - 1;

	do {
		struct pd_pruned_position *position = &pruning->positions.items[number];
		uint32_t rest[] = {position->symbol, position->repeats, position->ends,
		                   continuation(position)};
		uint32_t kind;

		if (!position->ends || position->repeats)
			position->rest = 1 + pd_intern(&pruning->rests, rest, ARRAY_SIZE(rest));
		kind = pd_intern(&pruning->kinds,
		                 (const uint32_t[]){position->tag, position->rest, position->floats}, 3);
		if (kind == pruning->first_of_kind.count)
			vec_push(&pruning->first_of_kind, number);
		position->canonical = pruning->first_of_kind.items[kind];
	} while (number && !pruning->positions.items[--number].ends);
	while (pruning->first_star.count <= pd_interned_count(&pruning->rests))
		vec_push(&pruning->first_star, 0);
}

void pd_pruning_add(struct pd_pruning *pruning, struct pd_pruned_position position, const uint32_t *input,
                    size_t count)
{
	size_t number = pruning->positions.count;
	const struct pd_pruned_position *before = number ? &pruning->positions.items[number - 1] : NULL;

	position.floats = (position.repeats && !position.ends) || (before && !before->ends && before->floats);
	position.symbol = position.ends ? 0 : pd_intern(&pruning->symbols, input, count);
	vec_push(&pruning->positions, position);
	pd_builder_spend(pruning->builder, 100);
	if (position.ends)
		finish_pattern(pruning);
}

static bool ends_with(const struct pd_pruned_position *position, uint32_t rest)
{
	while (position->rest != rest && !position->ends)
		position++;
	return position->rest == rest || !rest;
}

bool pd_pruning_subsumes(const struct pd_pruning *pruning, uint32_t wider, uint32_t position)
{
	const struct pd_pruned_position *one = &pruning->positions.items[wider];
	const struct pd_pruned_position *other = &pruning->positions.items[position];

	return (one->rest == other->rest || (is_star(one) && ends_with(other, continuation(one)))) &&
	       pruning->order.covers(pruning->order.context, one->tag, other->tag);
}

/* Whether the position can go in favour of a star whose continuation its own pattern ends with. */
static bool yields(const struct pd_pruning *pruning, uint32_t number, const struct pd_star *star)
{
	const struct pd_pruned_position *position = &pruning->positions.items[number];
	const struct pd_pruned_position *wider = &pruning->positions.items[star->position];

	if (star->dropped || star->position == number ||
	    !pruning->order.covers(pruning->order.context, wider->tag, position->tag))
		return false;
	/* A star needs the position after it, which stands for its taking nothing. */
	if (!is_star(position))
		return wider->ends || position->tag != wider->tag || position->rest != continuation(wider);
	/* Of two that are as good as each other, the earlier stays. */
	return !wider->floats || star->position < number ||
	       !pd_pruning_subsumes(pruning, number, star->position);
}

static uint32_t find_among(const struct pd_pruning *pruning, uint32_t number, uint32_t rest)
{
	for (uint32_t next = pruning->first_star.items[rest]; next;
	     next = pruning->stars.items[next - 1].next) {
		pd_builder_spend(pruning->builder, 2);
		if (yields(pruning, number, &pruning->stars.items[next - 1]))
			return pruning->stars.items[next - 1].position;
	}
	return NONE;
}

static bool try_dropping(const struct pd_pruning *pruning, uint32_t number)
{
	const struct pd_pruned_position *positions = pruning->positions.items;
	uint32_t wider, at = number;

	if (!positions[number].floats)
		return false;
	for (wider = find_among(pruning, number, 0); wider == NONE && !positions[at].ends; at++)
		if (pruning->first_star.items[positions[at].rest])
			wider = find_among(pruning, number, positions[at].rest);
	pd_builder_spend(pruning->builder, at - number);
	if (wider != NONE)
		pruning->order.dropped(pruning->order.context, positions[wider].tag, positions[number].tag);
	return wider != NONE;
}

static void list_stars(struct pd_pruning *pruning, const struct pd_words *set)
{
	pruning->stars.count = 0;
	vec_each(number, set) {
		const struct pd_pruned_position *position = &pruning->positions.items[*number];
		uint32_t *first = &pruning->first_star.items[continuation(position)];

		if (!is_star(position))
			continue;
		vec_push(&pruning->stars, (struct pd_star){.position = *number, .next = *first});
		*first = pruning->stars.count;
	}
}

void pd_prune(struct pd_pruning *pruning, struct pd_words *set)
{
	const struct pd_pruned_position *positions = pruning->positions.items;
	size_t kept = 0, stars = 0;

	vec_each(number, set)
		*number = positions[*number].canonical;
	pd_words_make_set(set);
	pd_builder_spend(pruning->builder, 4 * set->count);
	list_stars(pruning, set);
	/* The stars come first, so that nothing else goes in favour of one that is dropped itself. */
	vec_each(star, &pruning->stars)
		star->dropped = !pruning->builder->exhausted && try_dropping(pruning, star->position);
	for (size_t i = 0; i < set->count && !pruning->builder->exhausted; i++) {
		uint32_t number = set->items[i];

		if (!(is_star(&positions[number]) ? pruning->stars.items[stars++].dropped
		                                  : try_dropping(pruning, number)))
			set->items[kept++] = number;
	}
	set->count = kept;
	vec_each(star, &pruning->stars)
		pruning->first_star.items[continuation(&positions[star->position])] = 0;
}

void pd_pruning_free(struct pd_pruning *pruning)
{
	vec_free(&pruning->positions);
	pd_interned_free(&pruning->symbols);
	pd_interned_free(&pruning->rests);
	pd_interned_free(&pruning->kinds);
	vec_free(&pruning->first_of_kind);
	vec_free(&pruning->stars);
	vec_free(&pruning->first_star);
}
