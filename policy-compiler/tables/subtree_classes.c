// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/subtree_classes.h"

#include "bpf-lsm/match/platform.h"

/* For the memory that each of an annex's states takes in a round that is kept. */
#define ROUND_EFFORT_A_STATE 48

/* Of an automaton's annex, or of all that follows that. */
struct colouring {
	struct pd_path_automaton *automaton;
	bool host_mount;
	uint32_t first_state, state_count, first_set, set_count;
	uint64_t *signatures; /* of those states */
	struct pd_colours colours;
	/* For the states and sets before those: this round's colours, and the sets' of the last, or NULL. */
	struct pd_colours annex;
	const uint64_t *annex_sets_before;
};

static void colours_free(struct pd_colours *colours)
{
	free(colours->states);
	free(colours->transition_sets);
	free(colours->slots);
}

static void colouring_free(struct colouring *colouring)
{
	free(colouring->signatures);
	colours_free(&colouring->colours);
}

/* `from` may be NULL, for one colour throughout. */
static struct pd_colours copy_colours(const struct colouring *colouring, const struct pd_colours *from)
{
	struct pd_colours colours = {.states = pd_alloc(colouring->state_count, sizeof(uint64_t)),
	                             .transition_sets = pd_alloc(colouring->set_count, sizeof(uint64_t)),
	                             .slot_mask = 15};

	while (colours.slot_mask < 2 * (size_t)colouring->set_count)
		colours.slot_mask = colours.slot_mask * 2 + 1;
	colours.slots = pd_alloc(colours.slot_mask + 1, sizeof(*colours.slots));
	if (from) {
		memcpy(colours.states, from->states, colouring->state_count * sizeof(uint64_t));
		memcpy(colours.transition_sets, from->transition_sets,
		       colouring->set_count * sizeof(uint64_t));
		memcpy(colours.slots, from->slots, (colours.slot_mask + 1) * sizeof(*colours.slots));
	}
	return colours;
}

static void find_signatures(const struct pd_builder *builder, struct colouring *colouring)
{
	const struct pd_path_automaton *automaton = colouring->automaton;

	colouring->signatures = pd_alloc(colouring->state_count, sizeof(uint64_t));
	for (size_t i = 0; i < colouring->state_count; i++) {
		const struct pd_path_state *state = &automaton->states.items[colouring->first_state + i];

		if (state->entry_count)
			colouring->signatures[i] =
			        pd_outcome_signature(builder, automaton->entries.items + state->first_entry,
			                             state->entry_count, colouring->host_mount);
	}
}

static uint64_t colour_of(const struct colouring *colouring, uint32_t state)
{
	return state < colouring->first_state ? colouring->annex.states[state]
	                                      : colouring->colours.states[state - colouring->first_state];
}

static uint64_t last_colour_of_set(const struct colouring *colouring, uint32_t set)
{
	if (set >= colouring->first_set)
		return colouring->colours.transition_sets[set - colouring->first_set];
	return colouring->annex_sets_before ? colouring->annex_sets_before[set] : 0;
}

static uint64_t recolour(const struct colouring *colouring, const struct pd_path_transitions *transitions,
                         uint64_t previous)
{
	const struct pd_path_automaton *automaton = colouring->automaton;
	uint64_t otherwise = colour_of(colouring, transitions->otherwise),
	         classes = pd_mix(PD_MIX, transitions->deciding_wildcards), edges = 0;
	bool classes_matter = false;

	for (uint32_t i = 0; i < transitions->class_count; i++) {
		const struct pd_path_class *class = &automaton->classes.items[transitions->first_class + i];
		uint64_t colour = colour_of(colouring, class->state);

		if (!class->deciding_matches)
			continue;
		classes_matter |= colour != otherwise;
		classes += pd_mix(pd_mix(PD_MIX, class->deciding_matches), colour);
	}
	for (uint32_t i = 0; i < transitions->edge_count; i++) {
		const struct pd_path_edge *edge = &automaton->edges.items[transitions->first_edge + i];
		uint64_t colour = colour_of(colouring, edge->state);

		if (colour != colour_of(colouring, edge->fallback))
			edges += pd_mix(pd_mix(PD_MIX, edge->text), colour);
	}
	return pd_mix(pd_mix(pd_mix(pd_mix(PD_MIX, previous), otherwise), classes_matter ? classes : 0),
	              edges);
}

static void play_round(struct colouring *colouring)
{
	const struct pd_path_automaton *automaton = colouring->automaton;
	const struct pd_path_state *states = automaton->states.items + colouring->first_state;
	const struct pd_path_transitions *sets = automaton->transition_sets.items + colouring->first_set;
	struct pd_colours *colours = &colouring->colours;

	for (size_t i = 0; i < colouring->state_count; i++)
		colours->states[i] = pd_mix(pd_mix(PD_MIX, colouring->signatures[i]),
		                            last_colour_of_set(colouring, states[i].transition_set));
	for (size_t i = 0; i < colouring->set_count; i++)
		colours->transition_sets[i] = recolour(colouring, &sets[i], colours->transition_sets[i]);
}

/* The one that has the colour, or else an empty one. */
static uint32_t *slot_for(const struct pd_colours *colours, uint64_t colour)
{
	size_t slot = colour & colours->slot_mask;

	while (colours->slots[slot] && colours->transition_sets[colours->slots[slot] - 1] != colour)
		slot = (slot + 1) & colours->slot_mask;
	return &colours->slots[slot];
}

/*
 * Numbers the colours that the annex lacks in order of appearance, from `count` on, so that transition set 0
 * gets 0. Returns how many there are then.
 */
static uint32_t number_colours(struct colouring *colouring, uint32_t count)
{
	struct pd_path_transitions *sets = colouring->automaton->transition_sets.items;
	struct pd_colours *colours = &colouring->colours;
	const bool kind = colouring->host_mount;

	memset(colours->slots, 0, (colours->slot_mask + 1) * sizeof(*colours->slots));
	for (uint32_t i = 0; i < colouring->set_count; i++) {
		uint64_t colour = colours->transition_sets[i];
		uint32_t *slot = slot_for(colours, colour);
		uint32_t like = *slot ? colouring->first_set + *slot : 0;

		if (!like && colouring->annex.slots)
			like = *slot_for(&colouring->annex, colour);
		sets[colouring->first_set + i].subtree_class[kind] =
		        like ? sets[like - 1].subtree_class[kind] : count++;
		*slot = i + 1;
	}
	return count;
}

/* A block's patterns may be deeper than any of the annex's. The annex's classes stay as they are. */
static void add_annex_round(const struct pd_builder *builder, struct pd_path_automaton *automaton,
                            bool host_mount)
{
	struct pd_colour_rounds *rounds = &automaton->annex_rounds[host_mount];
	struct colouring colouring = {automaton, host_mount, .state_count = automaton->annex.states,
	                              .set_count = automaton->annex.transition_sets};

	find_signatures(builder, &colouring);
	colouring.colours = copy_colours(&colouring, &rounds->items[rounds->count - 1]);
	play_round(&colouring);
	number_colours(&colouring, 0);
	vec_push(rounds, colouring.colours);
	free(colouring.signatures);
}

static void follow_annex(struct pd_builder *builder, struct colouring *colouring, size_t round)
{
	struct pd_path_automaton *automaton = colouring->automaton;
	const struct pd_colour_rounds *rounds = &automaton->annex_rounds[colouring->host_mount];

	if (round == rounds->count)
		add_annex_round(builder, automaton, colouring->host_mount);
	/* Even if an earlier block has left that round, so that the order of boundaries changes nothing. */
	if (round >= rounds->needed)
		pd_builder_spend(builder, ROUND_EFFORT_A_STATE * (size_t)automaton->annex.states);
	colouring->annex_sets_before = colouring->annex.transition_sets;
	colouring->annex = rounds->items[round];
}

static void refine(struct pd_builder *builder, struct pd_path_automaton *automaton, bool host_mount)
{
	const struct pd_path_counts *annex = &automaton->annex;
	struct pd_colour_rounds *rounds = &automaton->annex_rounds[host_mount];
	CLEANUP(colouring_free)
	struct colouring colouring = {automaton,
	                              host_mount,
	                              .first_state = annex->states,
	                              .state_count = automaton->states.count - annex->states,
	                              .first_set = annex->transition_sets,
	                              .set_count = automaton->transition_sets.count - annex->transition_sets};
	size_t effort = (colouring.state_count + automaton->edges.count - annex->edges +
	                 automaton->classes.count - annex->classes) /
	                2;
	uint32_t classes = 0;
	bool settled = false;

	find_signatures(builder, &colouring);
	colouring.colours = copy_colours(&colouring, NULL);
	for (size_t round = 0; !settled && pd_builder_spend(builder, effort); round++) {
		uint32_t before = classes;

		if (annex->states)
			follow_annex(builder, &colouring, round);
		play_round(&colouring);
		/* Until the annex's own colours have settled, they are not those of its classes. */
		if (round + 2 < rounds->needed)
			continue;
		classes = number_colours(&colouring, rounds->classes);
		settled = classes == before;
		if (builder->base)
			vec_push(rounds, copy_colours(&colouring, &colouring.colours));
	}
	if (builder->base) {
		rounds->needed = rounds->count;
		rounds->classes = classes;
	}
}

void pd_subtree_classes_find(struct pd_builder *builder, struct pd_path_automaton *automaton)
{
	refine(builder, automaton, false);
	refine(builder, automaton, true);
}

void pd_subtree_classes_free(struct pd_path_automaton *automaton)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(automaton->annex_rounds); kind++) {
		vec_each(colours, &automaton->annex_rounds[kind])
			colours_free(colours);
		vec_free(&automaton->annex_rounds[kind]);
	}
}
