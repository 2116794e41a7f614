// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/index.h"

#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/launcher_index.h"
#include "policy-compiler/tables/number_automaton.h"
#include "policy-compiler/tables/path_automaton.h"
#include "policy-compiler/tables/path_emit.h"

#include <fnmatch.h>
#include <string.h>

/*
 * Selectors that share a block may take this many times their fair effort, and some more. It is generous,
 * since each further block adds to the kernel's work for a new cgroup.
 */
#define GENEROSITY 4
#define SPARE_EFFORT 1500000
/* So many boundaries that each double the states are not worth keeping apart from the rest. */
#define FEW_DOUBLING 4
/* Whatever is in a pod's cgroup is one of its containers, except for these, which start CRI-O's runtime. */
#define POD_MONITORS "crio-conmon-*"

_Static_assert(PD_SPACE_BINDING < PD_FIRST_SPACES,
               "the index block keeps its selectors in place of more_spaces");

static uint32_t add_clause(struct pd_builder *builder, enum pd_effect effect, uint32_t origin, uint8_t rights)
{
	return pd_builder_add_clause(
	        builder, (struct pd_clause){.entry = {.origin = origin, .effect = effect, .rights = rights}});
}

static uint32_t add_boundary_clause(struct pd_builder *builder, enum pd_effect effect,
                                    const struct pd_block *block, uint32_t line)
{
	uint32_t clause = add_clause(builder, effect, line, PD_MAY_USE);

	if (effect == PD_SELECT && block->flags & PD_BLOCK_AUDIT_MODE)
		builder->clauses.items[clause].entry.guard = PD_SELECTS_FOR_AUDIT;
	return clause;
}

/* An exception covers all beneath it, so that nothing there is selected either. */
static void add_selector(struct pd_path_automaton *automaton, const struct pd_stored_selector *selector,
                         uint32_t clause)
{
	AUTO_STRINGS struct pd_strings globs = {0};
	const char *lead = pd_selector_globs(selector->type, selector->text, &globs);

	vec_each(glob, &globs) {
		AUTO_FREE char *pattern = pd_format("%s%s", *glob, selector->except ? "/**" : "");

		pd_path_automaton_add(automaton, 0, lead, pattern, clause);
	}
}

/* Adds what is `below` the cgroup of each pod. */
static void add_pods(struct pd_path_automaton *automaton, const struct pd_pod_list *pods, const char *below,
                     uint32_t clause)
{
	vec_each(pod, pods) {
		for (int driver = 0; driver < PD_CGROUP_DRIVERS; driver++) {
			AUTO_FREE char *pattern = pd_format("%s/%s", (*pod)->cgroup[driver], below);

			pd_path_automaton_add(automaton, 0, NULL, pattern, clause);
		}
	}
}

/* A boundary's clauses, in the order in which they win. */
enum group {
	EXCEPTED_UNITS,
	EXCEPTED_OTHERS,
	EXCEPTED_MONITORS,
	SELECTED,
	GROUPS,
};

static enum group group_of(const struct pd_stored_selector *selector)
{
	if (!selector->except)
		return SELECTED;
	return selector->type == PD_SELECT_UNIT ? EXCEPTED_UNITS : EXCEPTED_OTHERS;
}

static void add_selectors(struct pd_builder *builder, struct pd_path_automaton *automaton,
                          const struct pd_indexed_boundary *boundary, enum group group)
{
	const struct pd_block *block = boundary->block;
	bool except = group != SELECTED;
	uint32_t clause = add_boundary_clause(builder, except ? PD_EXCEPT : PD_SELECT, block, boundary->line);

	/*
	 * A workload that moves tasks could pull them in from a hole inside its own instance. A unit is safe,
	 * since only slices lie above it, and no task may be moved across one.
	 */
	if (group == EXCEPTED_MONITORS ||
	    (group == EXCEPTED_OTHERS && block->flags & (PD_BLOCK_MANAGES_CGROUPS | PD_BLOCK_FREE_CGROUPS)))
		builder->clauses.items[clause].entry.conditions = PD_EXCEPT_WHOLE_INSTANCES;
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);)
		if (group_of(&selector) == group)
			add_selector(automaton, &selector, clause);
	if (group == EXCEPTED_OTHERS)
		add_pods(automaton, &boundary->excepted_pods, "**", clause);
	else if (group != EXCEPTED_UNITS)
		add_pods(automaton, &boundary->pods, except ? POD_MONITORS : "*", clause);
}

/*
 * Starts the builder. One boundary alone gets all the effort that there is, as it cannot be split. Returns
 * whether twice as many such selectors would be likely to fit.
 */
static bool build_selectors(struct pd_builder *builder, const struct pd_indexed_boundary *boundaries,
                            size_t count, bool prunes)
{
	struct pd_path_automaton automaton = {0};
	uint64_t allowance;

	pd_builder_init(builder);
	builder->prunes = prunes;
	for (size_t i = 0; i < count; i++)
		for (int group = 0; group < GROUPS; group++)
			add_selectors(builder, &automaton, &boundaries[i], group);
	allowance = GENEROSITY * pd_path_automaton_fair_effort(&automaton);
	if (count > 1 || !prunes)
		pd_builder_limit(builder, allowance + SPARE_EFFORT);
	pd_path_automaton_build(builder, &automaton);
	if (!builder->exhausted)
		((struct pd_block *)pd_builder_line(builder, PD_LINE_BLOCK))->selectors =
		        pd_path_automaton_root(&automaton, 0);
	pd_path_automaton_free(&automaton);
	return count == 1 || builder->effort < allowance / 2;
}

static void build_bindings(struct pd_builder *builder, const struct pd_indexed_boundary *boundaries,
                           size_t count)
{
	struct pd_number_patterns patterns = {0};
	uint32_t culprit;

	for (const struct pd_indexed_boundary *owner = boundaries; count--; owner++) {
		vec_each(binding, &owner->bindings) {
			uint32_t high = binding->cgroup >> 32, low = (uint32_t)binding->cgroup;
			enum pd_effect effect =
			        binding->cause == PD_EXCEPTED_BY_ANNOTATION ? PD_EXCEPT : PD_SELECT;

			pd_number_add_key(&patterns, (const struct pd_range[]){{high, high}, {low, low}}, 2,
			                  add_boundary_clause(builder, effect, owner->block, owner->line));
		}
	}
	pd_builder_set_space(builder, PD_SPACE_BINDING,
	                     pd_number_build(builder, &patterns, pd_outcome_of, builder, &culprit));
}

static bool append_block(struct pd_builder *builder, bool last, struct pd_line_list *image)
{
	AUTO_FREE struct pd_block *block = pd_builder_take(builder);

	if (builder->exhausted || image->count + block->lines > PD_MAX_IMAGE_LINES - PD_BINDING_LIST_LINES)
		return false;
	block->next_index = last ? 0 : block->lines;
	vec_reserve(image, image->count + block->lines);
	memcpy(image->items + image->count, block, (size_t)block->lines * PD_LINE);
	image->count += block->lines;
	return true;
}

/*
 * Whether a selector looks for something anywhere, and a state must then remember that it was found. A wrong
 * guess costs only time or a block.
 */
static bool doubles_states(const struct pd_block *block)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		const char *slash = strrchr(selector.text, '/'), *tree = strstr(selector.text, "**/");

		if (selector.type == PD_SELECT_PODS)
			continue;
		if (!fnmatch("[*][!*]*[*]*", slash ? slash + 1 : selector.text, 0) ||
		    (tree && strstr(tree + 2, "**")))
			return true;
	}
	return false;
}

/* Puts last those that double the states, if they are many. Returns how many come before them. */
static size_t order_boundaries(const struct pd_indexed_boundary *boundaries, size_t count,
                               struct pd_indexed_boundary *ordered)
{
	AUTO_FREE bool *doubles = pd_alloc(count, sizeof(*doubles));
	size_t doubling = 0, ordinary, front = 0, back;

	for (size_t i = 0; i < count; i++) {
		doubles[i] = doubles_states(boundaries[i].block);
		doubling += doubles[i];
	}
	back = ordinary = doubling > FEW_DOUBLING ? count - doubling : count;
	for (size_t i = 0; i < count; i++)
		ordered[doubles[i] && ordinary < count ? back++ : front++] = boundaries[i];
	return ordinary;
}

/*
 * The first attempt is one block for all the ordinary boundaries, unpruned, which is the quickest. After that
 * each block takes as many of the next as it can, found by halving and doubling.
 */
bool pd_index_build(const struct pd_indexed_boundary *boundaries, size_t count,
                    const struct pd_launchers *launchers, struct pd_line_list *image,
                    const struct pd_block **culprit)
{
	AUTO_FREE struct pd_indexed_boundary *ordered = pd_alloc(count, sizeof(*ordered));
	const size_t ordinary = order_boundaries(boundaries, count, ordered);
	size_t done = 0, batch = ordinary ?: FEW_DOUBLING, blocks = 0;

	for (bool prunes = false; !prunes || done < count; prunes = true) {
		CLEANUP(pd_builder_free) struct pd_builder builder;
		size_t left = (done < ordinary ? ordinary : count) - done;
		bool roomy;

		batch = batch < left ? batch : left;
		roomy = build_selectors(&builder, ordered + done, batch, prunes);
		if (builder.exhausted && (!prunes || batch > 1)) {
			batch = (batch + 1) / 2;
			continue;
		}
		pd_builder_renew_effort(&builder);
		builder.prunes = false;
		if (!done && launchers)
			pd_launcher_index_build(&builder, launchers);
		build_bindings(&builder, ordered + done, batch);
		if (++blocks > PD_MAX_INDEX_BLOCKS || !append_block(&builder, done + batch == count, image)) {
			*culprit = ordered[done].block;
			return false;
		}
		done += batch;
		batch = done == ordinary ? FEW_DOUBLING : roomy ? 2 * batch : batch;
	}
	return true;
}

bool pd_index_can_hold(const struct pd_block *block)
{
	CLEANUP(pd_builder_free) struct pd_builder builder;

	build_selectors(&builder, &(struct pd_indexed_boundary){.block = block, .line = 1}, 1, true);
	return !builder.exhausted;
}
