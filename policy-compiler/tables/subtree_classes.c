// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/subtree_classes.h"

#include "bpf-lsm/match/platform.h"

struct colouring {
	const struct pd_path_automaton *automaton;
	uint64_t *signatures;               /* by state */
	uint64_t *states, *transition_sets; /* the colour of each */
};

static uint64_t recolour(const struct colouring *colouring, const struct pd_path_transitions *transitions,
                         uint64_t previous)
{
	const struct pd_path_automaton *automaton = colouring->automaton;
	uint64_t otherwise = colouring->states[transitions->otherwise],
	         classes = pd_mix(PD_MIX, transitions->deciding_wildcards), edges = 0;
	bool classes_matter = false;

	for (uint32_t i = 0; i < transitions->class_count; i++) {
		const struct pd_path_class *class = &automaton->classes.items[transitions->first_class + i];
		uint64_t colour = colouring->states[class->state];

		if (!class->deciding_matches)
			continue;
		classes_matter |= colour != otherwise;
		classes += pd_mix(pd_mix(PD_MIX, class->deciding_matches), colour);
	}
	for (uint32_t i = 0; i < transitions->edge_count; i++) {
		const struct pd_path_edge *edge = &automaton->edges.items[transitions->first_edge + i];

		if (colouring->states[edge->state] != colouring->states[edge->fallback])
			edges += pd_mix(pd_mix(PD_MIX, edge->text), colouring->states[edge->state]);
	}
	return pd_mix(pd_mix(pd_mix(pd_mix(PD_MIX, previous), otherwise), classes_matter ? classes : 0),
	              edges);
}

/* Numbers the colours in order of appearance, so that transition set 0 gets 0. Returns how many there are. */
static uint32_t number_colours(struct pd_path_automaton *automaton, const uint64_t *colours, bool host_mount)
{
	size_t mask = 15;
	AUTO_FREE uint32_t *slots = NULL;
	uint32_t count = 0;

	while (mask < 2 * automaton->transition_sets.count)
		mask = mask * 2 + 1;
	slots = pd_alloc(mask + 1, sizeof(*slots));
	for (uint32_t i = 0; i < automaton->transition_sets.count; i++) {
		size_t slot = colours[i] & mask;

		while (slots[slot] && colours[slots[slot] - 1] != colours[i])
			slot = (slot + 1) & mask;
		automaton->transition_sets.items[i].subtree_class[host_mount] =
		        slots[slot]
		                ? automaton->transition_sets.items[slots[slot] - 1].subtree_class[host_mount]
		                : count++;
		slots[slot] = i + 1;
	}
	return count;
}

static void refine(struct pd_builder *builder, struct pd_path_automaton *automaton, bool host_mount)
{
	size_t state_count = automaton->states.count, set_count = automaton->transition_sets.count;
	AUTO_FREE uint64_t *signatures = pd_alloc(state_count, sizeof(uint64_t));
	AUTO_FREE uint64_t *states = pd_alloc(state_count, sizeof(uint64_t));
	AUTO_FREE uint64_t *transition_sets = pd_alloc(set_count, sizeof(uint64_t));
	struct colouring colouring = {automaton, signatures, states, transition_sets};
	uint32_t before, after = 1;

	for (size_t i = 0; i < state_count; i++) {
		const struct pd_path_state *state = &automaton->states.items[i];

		if (state->entry_count)
			signatures[i] =
			        pd_outcome_signature(builder, automaton->entries.items + state->first_entry,
			                             state->entry_count, host_mount);
	}
	do {
		for (size_t i = 0; i < state_count; i++)
			states[i] = pd_mix(pd_mix(PD_MIX, signatures[i]),
			                   transition_sets[automaton->states.items[i].transition_set]);
		for (size_t i = 0; i < set_count; i++)
			transition_sets[i] = recolour(&colouring, &automaton->transition_sets.items[i],
			                              transition_sets[i]);
		before = after;
		after = number_colours(automaton, transition_sets, host_mount);
	} while (after != before &&
	         pd_builder_spend(builder,
	                          (state_count + automaton->edges.count + automaton->classes.count) / 2));
}

void pd_subtree_classes_find(struct pd_builder *builder, struct pd_path_automaton *automaton)
{
	refine(builder, automaton, false);
	refine(builder, automaton, true);
}
