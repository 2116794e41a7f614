// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/image.h"

#include "bpf-lsm/abi/launchers.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/number_automaton.h"
#include "policy-compiler/tables/path_automaton.h"
#include "policy-compiler/tables/path_emit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum root {
	ROOT_SELECTORS,
	ROOT_LAUNCHERS,
};

static const char *const program_directories[] = {
        "/bin",
        "/sbin",
        "/usr/bin",
        "/usr/sbin",
        "/usr/local/bin",
        "/usr/local/sbin",
        "/usr/libexec/crio",
        "/usr/lib/cri-o-runc/sbin",
        "/var/lib/rancher/k3s/data/*/bin",
        "/var/lib/rancher/rke2/data/*/bin",
        "/var/lib/k0s/bin",
};

#define LISTED(name) name,

static const char *const runtimes[] = {PD_RUNTIME_NAMES(LISTED)};
static const char *const executors[] = {"/usr/lib/systemd/" PD_EXECUTOR_NAME,
                                        "/lib/systemd/" PD_EXECUTOR_NAME};

_Static_assert(PD_SPACE_BINDING < PD_FIRST_SPACES,
               "the index block keeps its selectors in place of more_spaces");

struct placed {
	uint64_t id;
	uint32_t line;
	const struct pd_block *block;
};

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

		pd_path_automaton_add(automaton, ROOT_SELECTORS, lead, pattern, clause);
	}
}

/* A boundary's clauses, in the order in which they win. */
enum group {
	EXCEPTED_UNITS,
	EXCEPTED_OTHERS,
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
                          const struct pd_block *block, uint32_t line, enum group group)
{
	bool except = group != SELECTED;
	uint32_t clause = add_boundary_clause(builder, except ? PD_EXCEPT : PD_SELECT, block, line);

	/*
	 * A workload that moves tasks could pull them in from a hole inside its own instance. A unit is safe,
	 * since only slices lie above it, and no task may be moved across one.
	 */
	if (group == EXCEPTED_OTHERS && block->flags & PD_BLOCK_MANAGES_CGROUPS)
		builder->clauses.items[clause].entry.conditions = PD_EXCEPT_WHOLE_INSTANCES;
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);)
		if (group_of(&selector) == group)
			add_selector(automaton, &selector, clause);
}

static void add_launchers(struct pd_builder *builder, struct pd_path_automaton *automaton)
{
	uint32_t runtime = add_clause(builder, PD_ALLOW, 0, PD_LAUNCHER_RUNTIME);
	uint32_t executor = add_clause(builder, PD_ALLOW, 0, PD_LAUNCHER_EXECUTOR);

	for (size_t i = 0; i < ARRAY_SIZE(program_directories); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(runtimes); j++) {
			AUTO_FREE char *path = pd_format("%s/%s", program_directories[i], runtimes[j]);

			pd_path_automaton_add(automaton, ROOT_LAUNCHERS, NULL, path, runtime);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(executors); i++)
		pd_path_automaton_add(automaton, ROOT_LAUNCHERS, NULL, executors[i], executor);
}

static void build_selectors(struct pd_builder *builder, const struct pd_block *const *blocks, size_t count)
{
	struct pd_path_automaton automaton = {0};
	uint32_t line = 1;

	for (size_t i = 0; i < count; line += blocks[i++]->lines)
		for (int group = 0; group < GROUPS; group++)
			add_selectors(builder, &automaton, blocks[i], line, group);
	add_launchers(builder, &automaton);
	pd_path_automaton_build(builder, &automaton);
	if (!builder->exhausted) {
		struct pd_block *index = pd_builder_line(builder, PD_LINE_BLOCK);

		index->selectors = pd_path_automaton_root(&automaton, ROOT_SELECTORS);
		index->visible = pd_path_automaton_root(&automaton, ROOT_LAUNCHERS);
	}
	pd_path_automaton_free(&automaton);
}

static int compare_ids(const void *left, const void *right)
{
	uint64_t a = ((const struct placed *)left)->id, b = ((const struct placed *)right)->id;

	return (a > b) - (a < b);
}

/* Returns the line of the list that user space reads, and the number kept. */
static uint32_t build_bindings(struct pd_builder *builder, const struct placed *placed, size_t placed_count,
                               const struct pd_binding *bindings, size_t *count)
{
	AUTO_FREE struct pd_binding *kept = pd_alloc(*count, sizeof(*kept));
	struct pd_number_patterns patterns = {0};
	struct pd_interned seen = {0};
	uint32_t first, culprit;
	size_t kept_count = 0;

	for (size_t i = 0; i < *count; i++) {
		const struct placed *owner = bsearch(&(struct placed){.id = bindings[i].boundary}, placed,
		                                     placed_count, sizeof(*placed), compare_ids);
		uint32_t high = bindings[i].cgroup >> 32, low = (uint32_t)bindings[i].cgroup;
		enum pd_effect effect =
		        bindings[i].cause == PD_EXCEPTED_BY_ANNOTATION ? PD_EXCEPT : PD_SELECT;

		if (!owner || pd_intern_bytes(&seen, &bindings[i], sizeof(bindings[i])) < kept_count)
			continue;
		kept[kept_count++] = bindings[i];
		pd_number_add_key(&patterns, (const struct pd_range[]){{high, high}, {low, low}}, 2,
		                  add_boundary_clause(builder, effect, owner->block, owner->line));
	}
	pd_interned_free(&seen);
	first = pd_number_build(builder, &patterns, pd_outcome_of, builder, &culprit);
	pd_builder_set_space(builder, PD_SPACE_BINDING, first);
	*count = kept_count;
	return pd_builder_add_bytes(builder, kept, kept_count * sizeof(*kept));
}

static int past_limit(struct pd_compile_error *error, const char *what, size_t count, size_t limit)
{
	snprintf(error->message, sizeof(error->message), "the policy needs %zu %s, and the limit is %zu",
	         count, what, limit);
	return -E2BIG;
}

int pd_link(const struct pd_block *const *blocks, size_t count, const struct pd_binding *bindings,
            size_t binding_count, struct pd_image **image, struct pd_compile_error *error)
{
	AUTO_FREE struct placed *placed = pd_alloc(count, sizeof(*placed));
	struct pd_image header = {.layout = PD_LAYOUT, .boundaries = count};
	CLEANUP(pd_builder_free) struct pd_builder builder = {0};
	AUTO_FREE struct pd_block *index = NULL;
	size_t lines = 1;

	*error = (struct pd_compile_error){0};
	if (count > PD_MAX_BOUNDARIES)
		return past_limit(error, "boundaries", count, PD_MAX_BOUNDARIES);
	for (size_t i = 0; i < count; lines += blocks[i++]->lines) {
		placed[i] = (struct placed){blocks[i]->id, (uint32_t)lines, blocks[i]};
		header.flags |= blocks[i]->flags;
	}
	if (lines + PD_MAX_BLOCK_LINES > PD_MAX_IMAGE_LINES)
		return past_limit(error, "bytes of tables", lines * PD_LINE,
		                  (size_t)(PD_MAX_IMAGE_LINES - PD_MAX_BLOCK_LINES) * PD_LINE);
	qsort(placed, count, sizeof(*placed), compare_ids);
	for (size_t i = 1; i < count; i++) {
		if (placed[i].id == placed[i - 1].id) {
			snprintf(error->message, sizeof(error->message),
			         "two boundaries have the same name or ID");
			return -EEXIST;
		}
	}

	pd_builder_init(&builder);
	build_selectors(&builder, blocks, count);
	header.index = lines;
	header.bindings_line = lines + build_bindings(&builder, placed, count, bindings, &binding_count);
	header.bindings = binding_count;
	if (binding_count > PD_MAX_BINDINGS)
		return past_limit(error, "bindings", binding_count, PD_MAX_BINDINGS);
	if (builder.exhausted) {
		snprintf(error->message, sizeof(error->message),
		         "the selectors of all boundaries combine into too many cases; use fewer wildcards");
		return -E2BIG;
	}
	index = pd_builder_take(&builder);
	header.lines = lines + index->lines;

	*image = pd_alloc(header.lines, PD_LINE);
	**image = header;
	lines = 1;
	for (size_t i = 0; i < count; lines += blocks[i++]->lines)
		memcpy(*image + lines, blocks[i], (size_t)blocks[i]->lines * PD_LINE);
	memcpy(*image + lines, index, (size_t)index->lines * PD_LINE);
	return 0;
}
