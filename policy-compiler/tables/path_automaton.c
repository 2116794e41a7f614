// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/path_automaton.h"

#include "bpf-lsm/match/scan.h"
#include "policy-compiler/base/glob.h"
#include "policy-compiler/tables/classifiers.h"
#include "policy-compiler/tables/clauses.h"
#include "policy-compiler/tables/number_automaton.h"
#include "policy-compiler/tables/path_emit.h"
#include "policy-compiler/tables/subtree_classes.h"
#include "policy-compiler/tables/successors.h"

/* Enough for a state and an edge of its own. */
#define FAIR_EFFORT_A_SEGMENT 600

struct construction {
	struct pd_builder *builder;
	struct pd_path_automaton *automaton;
	struct pd_successors successors;
	struct pd_pruning pruning;
	struct pd_classifiers classifiers;
	struct pd_entries entries;
	struct pd_words set, scratch;
	/* Of the transition set in hand. */
	struct pd_text_uses literals, wildcards;
	struct pd_path_transitions inherited; /* the annex's set for the positions that those leave out */
};

static void add_segment(struct pd_path_automaton *automaton, const char *glob, size_t length, bool repeats,
                        uint32_t clause)
{
	struct pd_segment segment = {.clause = clause, .type = PD_SEGMENT_ANY, .repeats = repeats};
	AUTO_TEXT struct pd_text literal = {0};

	if (length == 2 && !memcmp(glob, "**", 2)) {
		segment.repeats = true;
	} else if (pd_glob_literal(glob, length, &literal)) {
		segment.type = PD_SEGMENT_LITERAL;
		segment.text = pd_intern_bytes(&automaton->texts, literal.items, literal.count);
	} else if (length != 1 || glob[0] != '*') {
		segment.type = PD_SEGMENT_WILDCARD;
	}
	/* The matcher compares only so much literally. Few file systems have longer components. */
	if (segment.type == PD_SEGMENT_WILDCARD || literal.count >= (size_t)PD_MAX_PIECES * PD_PIECE ||
	    (literal.count && memchr(literal.items, '\0', literal.count))) {
		segment.type = PD_SEGMENT_WILDCARD;
		segment.text = pd_intern_bytes(&automaton->texts, glob, length);
	}
	vec_push(&automaton->segments, segment);
}

void pd_path_automaton_add(struct pd_path_automaton *automaton, uint32_t root, const char *lead,
                           const char *glob, uint32_t clause)
{
	size_t first = automaton->segments.count;
	bool open_ended = false;

	while (automaton->roots.count <= root)
		vec_push(&automaton->roots, (struct pd_path_root){0});
	vec_push(&automaton->roots.items[root].starts, (uint32_t)first);
	if (lead)
		add_segment(automaton, lead, strlen(lead), true, clause);
	while (*(glob += strspn(glob, "/"))) {
		size_t length = strcspn(glob, "/");

		add_segment(automaton, glob, length, false, clause);
		glob += length;
	}
	for (; automaton->segments.count > first; automaton->segments.count--) {
		const struct pd_segment *last = &automaton->segments.items[automaton->segments.count - 1];

		if (last->type != PD_SEGMENT_ANY || !last->repeats)
			break;
		open_ended = true;
	}
	vec_push(&automaton->segments,
	         (struct pd_segment){.clause = clause, .type = PD_SEGMENT_END, .repeats = open_ended});
}

/* Adds the position, and those reached by passing over repeats. */
static void enter(const struct construction *work, struct pd_words *set, uint32_t position)
{
	const struct pd_segment *segments = work->automaton->segments.items;

	vec_push(set, segments[position].canonical);
	while (segments[position].repeats && segments[position].type != PD_SEGMENT_END)
		vec_push(set, segments[++position].canonical);
}

static void advance(const struct construction *work, struct pd_words *set, uint32_t position)
{
	enter(work, set, position + !work->automaton->segments.items[position].repeats);
}

/* The transition set for the positions in `set` that can go on. It leaves those in `scratch`. */
static uint32_t close_transition_set(struct construction *work)
{
	struct pd_path_automaton *automaton = work->automaton;
	struct pd_path_transitions transitions = {.loops = true};
	uint32_t number;

	work->scratch.count = 0;
	vec_each(position, &work->set) {
		const struct pd_segment *segment = &automaton->segments.items[*position];

		if (segment->type != PD_SEGMENT_END || segment->repeats)
			vec_push(&work->scratch, *position);
		transitions.loops &= segment->type == PD_SEGMENT_END;
	}
	number = pd_intern(&automaton->live_sets, work->scratch.items, work->scratch.count);
	if (number == automaton->transition_sets.count)
		vec_push(&automaton->transition_sets, transitions);
	return number;
}

/* Turns `set` into a state. */
static uint32_t close_state(void *context)
{
	struct construction *work = context;
	struct pd_path_automaton *automaton = work->automaton;
	struct pd_path_state state = {.first_entry = automaton->entries.count};
	uint32_t number;

	if (work->builder->prunes)
		pd_prune(&work->pruning, &work->set);
	else
		pd_words_make_set(&work->set);
	pd_builder_spend(work->builder, 4 * work->set.count + 8);
	number = pd_intern(&automaton->state_sets, work->set.items, work->set.count);
	if (number < automaton->states.count)
		return number;

	pd_builder_spend(work->builder, 16 * work->set.count + 200);
	state.transition_set = close_transition_set(work);
	state.final = automaton->transition_sets.items[state.transition_set].loops &&
	              work->scratch.count == work->set.count;
	work->scratch.count = 0;
	vec_each(position, &work->set)
		if (automaton->segments.items[*position].type == PD_SEGMENT_END)
			vec_push(&work->scratch, automaton->segments.items[*position].clause);
	pd_words_make_set(&work->scratch);
	pd_outcome_reduce(work->builder, &work->scratch, &work->entries);
	vec_each(entry, &work->entries)
		vec_push(&automaton->entries, *entry);
	state.entry_count = work->entries.count;
	state.summary = pd_outcome_summary(work->entries.items, work->entries.count);
	vec_push(&automaton->states, state);
	return number;
}

static int compare_uses(const void *left, const void *right)
{
	const struct pd_text_use *a = left, *b = right;

	if (a->text != b->text)
		return a->text < b->text ? -1 : 1;
	return (a->position > b->position) - (a->position < b->position);
}

/*
 * How many of the positions can be left to the annex, which has a transition set of just those. A wildcard
 * among the rest divides the components anew, and then none can.
 */
static size_t count_inherited(const struct pd_path_automaton *automaton, const uint32_t *set, size_t count)
{
	for (; count && set[count - 1] >= automaton->annex.segments; count--)
		if (automaton->segments.items[set[count - 1]].type == PD_SEGMENT_WILDCARD)
			return 0;
	return count;
}

/* Sorts a transition set's positions by what they take. */
static void split_positions(struct construction *work, uint32_t number)
{
	struct pd_path_automaton *automaton = work->automaton;
	size_t count;
	const uint32_t *set = pd_interned_words(&automaton->live_sets, number, &count);
	size_t inherited = count_inherited(automaton, set, count);

	work->inherited = automaton->transition_sets.items[pd_intern(&automaton->live_sets, set, inherited)];
	work->set.count = work->literals.count = work->wildcards.count = 0;
	for (size_t i = inherited; i < count; i++) {
		const struct pd_segment *segment = &work->automaton->segments.items[set[i]];

		if (segment->type == PD_SEGMENT_LITERAL)
			vec_push(&work->literals, (struct pd_text_use){segment->text, set[i]});
		else if (segment->type == PD_SEGMENT_WILDCARD)
			vec_push(&work->wildcards, (struct pd_text_use){segment->text, set[i]});
		else
			advance(work, &work->set, set[i]);
	}
	pd_successors_start(&work->successors);
	if (work->literals.count > 1)
		qsort(work->literals.items, work->literals.count, sizeof(struct pd_text_use), compare_uses);
	if (work->wildcards.count > 1)
		qsort(work->wildcards.items, work->wildcards.count, sizeof(struct pd_text_use), compare_uses);
}

/* Makes `set` the positions of a state. */
static void start_set(struct construction *work, uint32_t state)
{
	size_t count;
	const uint32_t *positions = pd_interned_words(&work->automaton->state_sets, state, &count);

	work->set.count = 0;
	pd_words_add(&work->set, positions, count);
}

/* Where a component leads that the other positions make nothing of, if the inherited ones lead to `state`. */
static uint32_t inherit(struct construction *work, uint32_t state)
{
	if (!work->successors.always.count)
		return state;
	start_set(work, state);
	return pd_successor(&work->successors);
}

/* Adds the positions that the wildcards of this class lead to. */
static void add_class(struct construction *work, const struct pd_classifier *classifier, uint32_t class)
{
	size_t count;
	const uint32_t *texts = pd_interned_words(&classifier->classes, class, &count);

	for (size_t i = 0; i < count; i++) {
		struct pd_text_uses uses = pd_text_uses_of(&work->wildcards, texts[i]);

		vec_each(use, &uses)
			advance(work, &work->set, use->position);
	}
}

static uint32_t classify(const struct construction *work, uint32_t step, uint32_t text)
{
	const struct pd_builder *builder = work->builder;
	struct pd_block *block = pd_builder_line(builder, PD_LINE_BLOCK);
	bool in_annex = builder->annex && PD_IS_ANNEX_LINE(step & PD_STEP_VALUE);
	size_t length;
	const char *literal = pd_interned_bytes(&work->automaton->texts, text, &length);

	block->lines = builder->lines.count;
	return step ? pd_find_bytes((uintptr_t)(in_annex ? builder->annex : block), step, (uintptr_t)literal,
	                            length)
	            : 0;
}

static uint32_t state_of_class(const struct pd_path_automaton *automaton,
                               const struct pd_path_transitions *transitions, uint32_t class)
{
	return class ? automaton->classes.items[transitions->first_class + class - 1].state
	             : transitions->otherwise;
}

/* Either the inherited set has the wildcards, or the classifier does. */
static void expand_classes(struct construction *work, const struct pd_classifier *classifier,
                           struct pd_path_transitions *transitions)
{
	struct pd_path_automaton *automaton = work->automaton;
	const struct pd_path_transitions *inherited = &work->inherited;

	transitions->otherwise = inherit(work, inherited->otherwise);
	transitions->wildcards = classifier->step ?: inherited->wildcards;
	transitions->deciding_wildcards =
	        classifier->step ? classifier->deciding_wildcards : inherited->deciding_wildcards;
	transitions->first_class = automaton->classes.count;
	for (uint32_t i = 0; i < inherited->class_count; i++) {
		struct pd_path_class class = automaton->classes.items[inherited->first_class + i];

		class.state = inherit(work, class.state);
		vec_push(&automaton->classes, class);
	}
	for (uint32_t class = 1; class < pd_interned_count(&classifier->classes) && !work->builder->exhausted;
	     class ++) {
		work->set.count = 0;
		add_class(work, classifier, class);
		vec_push(&automaton->classes,
		         (struct pd_path_class){pd_successor(&work->successors),
		                                classifier->deciding_matches.items[class]});
	}
	transitions->class_count = automaton->classes.count - transitions->first_class;
}

/* The edge for one of the literals. `inherited` is the annex's for the same, or NULL. */
static struct pd_path_edge follow_literal(struct construction *work, const struct pd_classifier *classifier,
                                          const struct pd_path_transitions *transitions,
                                          const struct pd_text_uses *uses,
                                          const struct pd_path_edge *inherited)
{
	struct pd_path_edge edge = {.text = uses->items->text};
	uint32_t class = classify(work, transitions->wildcards, edge.text);

	edge.fallback = state_of_class(work->automaton, transitions, class);
	if (classifier->step) {
		work->set.count = 0;
		add_class(work, classifier, class);
	} else {
		start_set(work, inherited ? inherited->state
		                          : state_of_class(work->automaton, &work->inherited, class));
	}
	vec_each(use, uses)
		advance(work, &work->set, use->position);
	edge.state = pd_successor(&work->successors);
	return edge;
}

/* Merges the literals with the inherited edges. Both are in order of text. */
static void expand_edges(struct construction *work, const struct pd_classifier *classifier,
                         struct pd_path_transitions *transitions)
{
	struct pd_path_automaton *automaton = work->automaton;
	size_t literal = 0, next = work->inherited.first_edge, end = next + work->inherited.edge_count;

	transitions->first_edge = automaton->edges.count;
	while ((literal < work->literals.count || next < end) && pd_builder_spend(work->builder, 250)) {
		uint32_t text =
		        literal < work->literals.count ? work->literals.items[literal].text : UINT32_MAX;
		bool inherits = next < end && automaton->edges.items[next].text <= text;
		struct pd_path_edge edge =
		        inherits ? automaton->edges.items[next++] : (struct pd_path_edge){.text = text};

		if (edge.text == text) {
			struct pd_text_uses uses = pd_text_uses_of(&work->literals, text);

			edge = follow_literal(work, classifier, transitions, &uses, inherits ? &edge : NULL);
			literal += uses.count;
		} else {
			edge.state = inherit(work, edge.state);
			edge.fallback = inherit(work, edge.fallback);
		}
		vec_push(&automaton->edges, edge);
	}
	transitions->edge_count = automaton->edges.count - transitions->first_edge;
}

static void expand_transitions(struct construction *work, uint32_t number)
{
	struct pd_path_transitions transitions = work->automaton->transition_sets.items[number];
	const struct pd_classifier *classifier;

	split_positions(work, number);
	classifier = pd_classifier_for(&work->classifiers, &work->wildcards);
	expand_classes(work, classifier, &transitions);
	expand_edges(work, classifier, &transitions);
	work->automaton->transition_sets.items[number] = transitions;
}

/* States multiply when a pattern can be at many positions at once. */
static void blame_busiest(struct construction *work, uint32_t number)
{
	size_t count;
	const uint32_t *set = pd_interned_words(&work->automaton->live_sets, number, &count);

	work->scratch.count = 0;
	for (size_t i = 0; i < count; i++)
		vec_push(&work->scratch, work->automaton->segments.items[set[i]].clause);
	if (count && !work->builder->culprit)
		work->builder->culprit = work->scratch.items[pd_words_longest_run(&work->scratch)] + 1;
}

static void construction_free(struct construction *work)
{
	pd_pruning_free(&work->pruning);
	pd_classifiers_free(&work->classifiers);
	vec_free(&work->entries);
	vec_free(&work->set);
	vec_free(&work->scratch);
	pd_successors_free(&work->successors);
	vec_free(&work->literals);
	vec_free(&work->wildcards);
}

static void describe_positions(const struct pd_path_automaton *automaton, struct pd_pruning *pruning)
{
	vec_each(segment, &automaton->segments)
		pd_pruning_add(pruning,
		               (struct pd_pruned_position){.tag = segment->clause,
		                                           .repeats = segment->repeats,
		                                           .takes_any = segment->type == PD_SEGMENT_ANY,
		                                           .ends = segment->type == PD_SEGMENT_END},
		               (const uint32_t[]){segment->type, segment->text}, 2);
}

/*
 * The patterns of one clause often end alike, as a rule's do under /lib and /usr/lib. With one position for
 * each such ending, they share its states. Pruning has its own way of doing so.
 */
static void merge_endings(struct pd_path_automaton *automaton, bool prunes)
{
	struct pd_interned endings = {0};
	size_t count = automaton->segments.count - automaton->annex.segments;
	AUTO_FREE uint32_t *positions = pd_alloc(count, sizeof(*positions)); /* by ending */

	for (uint32_t position = automaton->segments.count; position-- > automaton->annex.segments;) {
		struct pd_segment *segment = &automaton->segments.items[position];
		const uint32_t ending[] = {segment->type << 1 | segment->repeats, segment->text,
		                           segment->type == PD_SEGMENT_END ? segment->clause
		                                                           : segment[1].canonical};
		uint32_t known = pd_interned_count(&endings);
		uint32_t number = prunes ? known : pd_intern(&endings, ending, ARRAY_SIZE(ending));

		if (number == known)
			positions[number] = position;
		segment->canonical = positions[number];
	}
	pd_interned_free(&endings);
}

/* `counted` has the wildcards that are already paid for, by text. */
static uint64_t fair_effort_of(const struct pd_path_automaton *automaton, const struct pd_path_root *root,
                               bool *counted)
{
	uint64_t effort = 0;

	vec_each(start, &root->starts) {
		const struct pd_segment *segment = &automaton->segments.items[*start];

		for (effort += FAIR_EFFORT_A_SEGMENT; segment->type != PD_SEGMENT_END; segment++) {
			size_t length = 0;

			if (segment->type == PD_SEGMENT_WILDCARD && !counted[segment->text]) {
				counted[segment->text] = true;
				pd_interned_bytes(&automaton->texts, segment->text, &length);
			}
			effort += FAIR_EFFORT_A_SEGMENT + length * PD_FAIR_EFFORT_A_SYMBOL;
		}
	}
	return effort;
}

uint64_t pd_path_automaton_fair_effort(const struct pd_path_automaton *automaton)
{
	AUTO_FREE bool *counted = pd_alloc(pd_interned_count(&automaton->texts), sizeof(*counted));
	uint64_t effort = 0;

	vec_each(root, &automaton->roots)
		if (root->starts.count)
			effort += root->annex_effort + fair_effort_of(automaton, root, counted);
	return effort;
}

void pd_path_automaton_build(struct pd_builder *builder, struct pd_path_automaton *automaton)
{
	struct construction work = {
	        .builder = builder,
	        .automaton = automaton,
	        .successors = {.builder = builder, .set = &work.set, .close = close_state, .context = &work},
	        .pruning = {.builder = builder, .order = pd_clause_order(builder)},
	        .classifiers = {.builder = builder, .automaton = automaton, .pruning = &work.pruning},
	};

	if (builder->prunes)
		describe_positions(automaton, &work.pruning);
	merge_endings(automaton, builder->prunes);
	close_state(&work);
	vec_each(root, &automaton->roots) {
		root->state = root->annex_state;
		if (!root->starts.count)
			continue;
		start_set(&work, root->annex_state);
		vec_each(start, &root->starts)
			enter(&work, &work.set, *start);
		root->state = close_state(&work);
	}
	for (uint32_t number = automaton->annex.transition_sets;
	     number < automaton->transition_sets.count && !builder->exhausted; number++) {
		expand_transitions(&work, number);
		if (builder->exhausted)
			blame_busiest(&work, number);
	}
	construction_free(&work);
	if (!builder->exhausted)
		pd_subtree_classes_find(builder, automaton);
	if (!builder->exhausted)
		pd_path_automaton_emit(builder, automaton);
}

void pd_path_automaton_make_annex(struct pd_path_automaton *automaton)
{
	vec_each(root, &automaton->roots) {
		AUTO_FREE bool *counted = pd_alloc(pd_interned_count(&automaton->texts), sizeof(*counted));

		root->annex_state = root->state;
		root->annex_effort = fair_effort_of(automaton, root, counted);
		vec_free(&root->starts);
	}
	automaton->annex = (struct pd_path_counts){
	        .roots = automaton->roots.count,
	        .segments = automaton->segments.count,
	        .texts = pd_interned_count(&automaton->texts),
	        .states = automaton->states.count,
	        .transition_sets = automaton->transition_sets.count,
	        .edges = automaton->edges.count,
	        .classes = automaton->classes.count,
	        .entries = automaton->entries.count,
	        .deciding_keys = pd_interned_count(&automaton->deciding_keys),
	        .deciding_matches = pd_interned_count(&automaton->deciding_matches),
	};
}

void pd_path_automaton_rewind(struct pd_path_automaton *automaton)
{
	const struct pd_path_counts *annex = &automaton->annex;

	vec_each(root, &automaton->roots)
		vec_free(&root->starts);
	automaton->roots.count = annex->roots;
	automaton->segments.count = annex->segments;
	pd_interned_truncate(&automaton->texts, annex->texts);
	automaton->states.count = annex->states;
	pd_interned_truncate(&automaton->state_sets, annex->states);
	automaton->transition_sets.count = annex->transition_sets;
	pd_interned_truncate(&automaton->live_sets, annex->transition_sets);
	automaton->edges.count = annex->edges;
	automaton->classes.count = annex->classes;
	automaton->entries.count = annex->entries;
	pd_interned_truncate(&automaton->deciding_keys, annex->deciding_keys);
	pd_interned_truncate(&automaton->deciding_matches, annex->deciding_matches);
}

void pd_path_automaton_free(struct pd_path_automaton *automaton)
{
	vec_free(&automaton->segments);
	pd_interned_free(&automaton->texts);
	vec_each(root, &automaton->roots)
		vec_free(&root->starts);
	vec_free(&automaton->roots);
	vec_free(&automaton->states);
	vec_free(&automaton->transition_sets);
	pd_interned_free(&automaton->state_sets);
	pd_interned_free(&automaton->live_sets);
	vec_free(&automaton->edges);
	vec_free(&automaton->classes);
	vec_free(&automaton->entries);
	pd_interned_free(&automaton->deciding_keys);
	pd_interned_free(&automaton->deciding_matches);
	pd_subtree_classes_free(automaton);
}
