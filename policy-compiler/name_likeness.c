// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds which directories the rules treat alike all the way down, so that one may be renamed to the other.
 * Fans start with one colour and are told apart, a name deeper each round, until no more split. The result
 * errs only towards "unlike", which makes `mv` copy.
 */
#include "policy-compiler/name_automaton.h"

#include "bpf-lsm/match/platform.h"

struct colouring {
	const struct pd_name_automaton *automaton;
	uint64_t *signatures; /* by state */
	uint64_t *states;
	uint64_t *fans;
};

static uint64_t recolour(const struct colouring *colouring, const struct pd_name_fan *fan, uint64_t previous)
{
	const struct pd_name_automaton *automaton = colouring->automaton;
	uint64_t otherwise = colouring->states[fan->otherwise], classes = fan->wildcards, edges = 0;
	bool classes_matter = false;

	for (uint32_t i = 0; i < fan->class_count; i++) {
		uint64_t colour = colouring->states[automaton->classes.items[fan->first_class + i]];

		classes_matter |= colour != otherwise;
		classes = pd_mix(classes, colour);
	}
	for (uint32_t i = 0; i < fan->edge_count; i++) {
		const struct pd_name_edge *edge = &automaton->edges.items[fan->first_edge + i];

		if (colouring->states[edge->state] != colouring->states[edge->fallback])
			edges += pd_mix(pd_mix(PD_MIX, edge->text), colouring->states[edge->state]);
	}
	return pd_mix(pd_mix(pd_mix(pd_mix(PD_MIX, previous), otherwise), classes_matter ? classes : 0),
	              edges);
}

/* Numbers the colours in order of appearance, so that fan 0's is 0. Returns how many there are. */
static uint32_t number_colours(struct pd_name_automaton *automaton, const uint64_t *colours, bool host_mount)
{
	size_t mask = 15;
	AUTO_FREE uint32_t *slots = NULL;
	uint32_t count = 0;

	while (mask < 2 * automaton->fans.count)
		mask = mask * 2 + 1;
	slots = pd_alloc(mask + 1, sizeof(*slots));
	for (uint32_t i = 0; i < automaton->fans.count; i++) {
		size_t slot = colours[i] & mask;

		while (slots[slot] && colours[slots[slot] - 1] != colours[i])
			slot = (slot + 1) & mask;
		automaton->fans.items[i].likeness[host_mount] =
		        slots[slot] ? automaton->fans.items[slots[slot] - 1].likeness[host_mount] : count++;
		slots[slot] = i + 1;
	}
	return count;
}

static void refine(struct pd_builder *builder, struct pd_name_automaton *automaton, bool host_mount)
{
	size_t state_count = automaton->states.count, fan_count = automaton->fans.count;
	AUTO_FREE uint64_t *signatures = pd_alloc(state_count, sizeof(uint64_t));
	AUTO_FREE uint64_t *states = pd_alloc(state_count, sizeof(uint64_t));
	AUTO_FREE uint64_t *fans = pd_alloc(fan_count, sizeof(uint64_t));
	struct colouring colouring = {automaton, signatures, states, fans};
	uint32_t before, after = 1;

	for (size_t i = 0; i < state_count; i++) {
		const struct pd_name_state *state = &automaton->states.items[i];

		if (state->entry_count)
			signatures[i] =
			        pd_outcome_signature(builder, automaton->entries.items + state->first_entry,
			                             state->entry_count, host_mount);
	}
	do {
		for (size_t i = 0; i < state_count; i++)
			states[i] =
			        pd_mix(pd_mix(PD_MIX, signatures[i]), fans[automaton->states.items[i].fan]);
		for (size_t i = 0; i < fan_count; i++)
			fans[i] = recolour(&colouring, &automaton->fans.items[i], fans[i]);
		before = after;
		after = number_colours(automaton, fans, host_mount);
	} while (after != before &&
	         pd_builder_spend(builder,
	                          (state_count + automaton->edges.count + automaton->classes.count) / 2));
}

void pd_name_find_likeness(struct pd_builder *builder, struct pd_name_automaton *automaton)
{
	refine(builder, automaton, false);
	refine(builder, automaton, true);
}
