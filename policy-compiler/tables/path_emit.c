// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/path_emit.h"

#include "policy-compiler/tables/transitions.h"

#include <string.h>

/* A literal component, with its pieces up to some depth already taken. */
struct member {
	struct pd_piece piece;
	uint32_t edge;
};

/* An edge that waits for its state, since that may lead back to a transition set not yet placed. */
struct pending {
	uint32_t line;
	uint32_t state;
};

struct layout {
	struct pd_builder *builder;
	struct pd_path_automaton *automaton;
	VEC(struct pending) pending;
};

static bool widen_reach(const struct pd_path_automaton *automaton, struct pd_path_transitions *transitions,
                        uint32_t number)
{
	const struct pd_path_state *state = &automaton->states.items[number];
	const struct pd_path_transitions *beneath = &automaton->transition_sets.items[state->transition_set];
	uint8_t reach = state->summary.doubtful | beneath->reach;
	uint8_t reach_mounted = state->summary.doubtful_if_host_mount | beneath->reach_mounted;
	bool wider = reach & ~transitions->reach || reach_mounted & ~transitions->reach_mounted;

	transitions->reach |= reach;
	transitions->reach_mounted |= reach_mounted;
	return wider;
}

static void find_reach(struct pd_builder *builder, struct pd_path_automaton *automaton)
{
	for (bool changed = true;
	     changed && pd_builder_spend(builder, automaton->edges.count - automaton->annex.edges);) {
		changed = false;
		for (size_t i = automaton->transition_sets.count; i-- > automaton->annex.transition_sets;) {
			struct pd_path_transitions *transitions = &automaton->transition_sets.items[i];

			changed |= widen_reach(automaton, transitions, transitions->otherwise);
			for (uint32_t j = 0; j < transitions->class_count; j++)
				changed |= widen_reach(
				        automaton, transitions,
				        automaton->classes.items[transitions->first_class + j].state);
			for (uint32_t j = 0; j < transitions->edge_count; j++)
				changed |= widen_reach(
				        automaton, transitions,
				        automaton->edges.items[transitions->first_edge + j].state);
		}
	}
}

static struct pd_state packed_state(const struct pd_path_automaton *automaton, uint32_t number)
{
	const struct pd_path_state *state = &automaton->states.items[number];
	const struct pd_path_transitions *transitions =
	        &automaton->transition_sets.items[state->transition_set];
	uint32_t reach = PD_INFO(0, 0, state->summary.doubtful | transitions->reach,
	                         state->summary.doubtful_if_host_mount | transitions->reach_mounted);

	return (struct pd_state){
	        .transitions = state->final ? 0 : transitions->line,
	        .info = reach | (state->final ? 0 : transitions->info),
	        .outcome = state->outcome,
	        .summary = state->summary,
	};
}

struct pd_state pd_path_automaton_root(const struct pd_path_automaton *automaton, uint32_t root)
{
	return packed_state(automaton,
	                    root < automaton->roots.count ? automaton->roots.items[root].state : 0);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return memcmp(&a->piece, &b->piece, sizeof(a->piece));
}

/* Sorts the members by their piece at this depth, and lists where each run of equal pieces starts. */
static void group_members(const struct pd_path_automaton *automaton, struct member *members, size_t count,
                          size_t depth, struct pd_words *distinct)
{
	for (size_t i = 0; i < count; i++) {
		size_t length;
		const char *component = pd_interned_bytes(
		        &automaton->texts, automaton->edges.items[members[i].edge].text, &length);

		length -= depth * PD_PIECE;
		members[i].piece = (struct pd_piece){0};
		memcpy(&members[i].piece, component + depth * PD_PIECE,
		       length < PD_PIECE ? length : PD_PIECE);
	}
	qsort(members, count, sizeof(*members), compare_members);
	for (uint32_t i = 0; i < count; i++)
		if (!i || compare_members(&members[i - 1], &members[i]))
			vec_push(distinct, i);
}

/* Writes a struct pd_transitions and its edges. Returns the line. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as a component has pieces
static uint32_t place_edges(struct layout *layout, struct member *members, size_t count, size_t depth,
                            uint32_t *info)
{
	struct pd_builder *builder = layout->builder;
	struct pd_words distinct = {0};
	AUTO_FREE struct pd_piece *pieces = NULL;
	AUTO_FREE uint32_t *lines = NULL;
	uint32_t transitions;

	if (count)
		group_members(layout->automaton, members, count, depth, &distinct);
	pieces = pd_alloc(distinct.count, sizeof(*pieces));
	lines = pd_alloc(distinct.count, sizeof(*lines));
	for (size_t i = 0; i < distinct.count; i++)
		pieces[i] = members[distinct.items[i]].piece;
	transitions = pd_edges_place(builder, pieces, distinct.count, info, lines);
	for (size_t i = 0; i < distinct.count && !builder->exhausted; i++) {
		size_t first = distinct.items[i],
		       end = i + 1 < distinct.count ? distinct.items[i + 1] : count;
		struct pd_state inner = {.outcome = PD_INSIDE_COMPONENT};

		if (!((const char *)&pieces[i])[PD_PIECE - 1]) {
			uint32_t state = layout->automaton->edges.items[members[first].edge].state;

			vec_push(&layout->pending, (struct pending){lines[i], state});
			continue;
		}
		inner.transitions = place_edges(layout, members + first, end - first, depth + 1, &inner.info);
		((struct pd_edge *)pd_builder_line(builder, lines[i]))->next = inner;
	}
	vec_free(&distinct);
	return transitions;
}

static void place_transitions(struct layout *layout, struct pd_path_transitions *transitions)
{
	AUTO_FREE struct member *members = pd_alloc(transitions->edge_count, sizeof(*members));

	for (uint32_t i = 0; i < transitions->edge_count; i++)
		members[i].edge = transitions->first_edge + i;
	transitions->line = place_edges(layout, members, transitions->edge_count, 0, &transitions->info);
	if (!transitions->otherwise && !transitions->wildcards)
		transitions->info |= PD_INFO_ONLY_LITERALS;
}

static void fill_transitions(const struct layout *layout, const struct pd_path_transitions *transitions)
{
	const struct pd_path_automaton *automaton = layout->automaton;
	uint32_t first = pd_builder_add_lines(layout->builder, (transitions->class_count + 3) / 4);
	struct pd_state *classes = pd_builder_line(layout->builder, first);
	struct pd_transitions *line = pd_builder_line(layout->builder, transitions->line);

	line->otherwise = packed_state(automaton, transitions->otherwise);
	line->wildcards = transitions->wildcards;
	line->classes = transitions->class_count ? first : 0;
	for (uint32_t i = 0; i < transitions->class_count; i++)
		classes[i] =
		        packed_state(automaton, automaton->classes.items[transitions->first_class + i].state);
}

void pd_path_automaton_emit(struct pd_builder *builder, struct pd_path_automaton *automaton)
{
	struct layout layout = {.builder = builder, .automaton = automaton};

	find_reach(builder, automaton);
	for (size_t i = automaton->annex.states; i < automaton->states.count && !builder->exhausted; i++) {
		struct pd_path_state *state = &automaton->states.items[i];
		struct pd_path_transitions *transitions =
		        &automaton->transition_sets.items[state->transition_set];
		const struct pd_wide_entry *entries =
		        state->entry_count ? automaton->entries.items + state->first_entry : NULL;

		state->outcome =
		        pd_outcome_emit(builder, entries, state->entry_count, transitions->subtree_class);
		/* A block may lead to any of its annex's sets, from a state that is not final. */
		if ((!state->final || builder->base) && !transitions->line)
			place_transitions(&layout, transitions);
	}
	for (size_t i = automaton->annex.transition_sets;
	     i < automaton->transition_sets.count && !builder->exhausted; i++)
		if (automaton->transition_sets.items[i].line)
			fill_transitions(&layout, &automaton->transition_sets.items[i]);
	vec_each(pending, &layout.pending)
		((struct pd_edge *)pd_builder_line(builder, pending->line))->next =
		        packed_state(automaton, pending->state);
	vec_free(&layout.pending);
}
