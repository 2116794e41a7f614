// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/patterns.h"

#include "bpf-lsm/match/components.h"
#include "policy-compiler/tables/path_emit.h"
#include "policy-compiler/tables/transitions.h"

static void add_file_systems(struct pd_builder *builder, struct pd_block_patterns *patterns)
{
	size_t count = pd_interned_count(&patterns->file_systems), words;
	AUTO_FREE struct pd_piece *pieces = pd_alloc(count, sizeof(*pieces));
	AUTO_FREE uint32_t *lines = pd_alloc(count, sizeof(*lines));
	struct pd_spaces *spaces;
	uint32_t transitions, info;

	for (uint32_t i = 0; i < count; i++) {
		const uint32_t *key = pd_interned_words(&patterns->file_systems, i, &words);

		pieces[i] = pd_file_system_piece(key[0], key[1], key[2], key[3]);
	}
	transitions = pd_edges_place(builder, pieces, count, &info, lines);
	for (uint32_t i = 0; i < count && !builder->exhausted; i++)
		((struct pd_edge *)pd_builder_line(builder, lines[i]))->next =
		        pd_path_automaton_root(&patterns->paths, 1 + i);
	spaces = pd_builder_line(builder, PD_LINE_SPACES);
	spaces->file_systems = transitions;
	spaces->file_systems_info = info;
}

void pd_block_borrow_views(struct pd_block *block, const struct pd_block *annex)
{
	const struct pd_spaces *views = (const struct pd_spaces *)(annex + PD_LINE_SPACES);
	struct pd_spaces *spaces = (struct pd_spaces *)(block + PD_LINE_SPACES);

	spaces->file_systems = views->file_systems;
	spaces->file_systems_info = views->file_systems_info;
}

static bool adds_to_file_systems(const struct pd_block_patterns *patterns)
{
	for (size_t root = 1; root < patterns->paths.roots.count; root++)
		if (patterns->paths.roots.items[root].starts.count)
			return true;
	return false;
}

uint64_t pd_block_patterns_fair_effort(const struct pd_block_patterns *patterns)
{
	uint64_t effort = pd_path_automaton_fair_effort(&patterns->paths);

	for (unsigned space = 0; space < PD_MAX_SPACES; space++)
		if (patterns->spaces[space].starts.count)
			effort += pd_number_fair_effort(&patterns->spaces[space]) +
			          pd_number_fair_effort(&patterns->annex.spaces[space]);
	vec_each(host, &patterns->host_names)
		effort += strlen(host->name) * PD_FAIR_EFFORT_A_SYMBOL;
	return effort;
}

/* Returns the first step. The kernel stays where that is, so a block has all of a space or none of it. */
static uint32_t build_space(struct pd_builder *builder, struct pd_block_patterns *patterns, unsigned space)
{
	struct pd_number_patterns *own = &patterns->spaces[space], *annex = &patterns->annex.spaces[space];
	uint32_t culprit = UINT32_MAX, first;

	if (!own->starts.count)
		return patterns->annex.first_steps[space] ?: PD_STEP_FINAL;
	if (builder->base)
		pd_number_add_all(annex, own);
	else
		pd_number_add_all(own, annex);
	first = pd_number_build(builder, own, pd_outcome_of, builder, &culprit);
	if (builder->base)
		patterns->annex.first_steps[space] = first;
	if (!builder->culprit)
		builder->culprit = culprit + 1;
	return first;
}

static void make_annex(struct pd_block_patterns *patterns)
{
	pd_path_automaton_make_annex(&patterns->paths);
	patterns->annex.file_systems = pd_interned_count(&patterns->file_systems);
	patterns->annex.memfd = patterns->memfd.count;
	patterns->annex.foreign = patterns->foreign.count;
}

static void rewind_to_annex(struct pd_block_patterns *patterns)
{
	pd_path_automaton_rewind(&patterns->paths);
	pd_interned_truncate(&patterns->file_systems, patterns->annex.file_systems);
	patterns->memfd.count = patterns->annex.memfd;
	patterns->foreign.count = patterns->annex.foreign;
	patterns->host_names.count = 0;
}

void pd_block_patterns_build(struct pd_builder *builder, struct pd_block_patterns *patterns)
{
	uint32_t memfd = pd_outcome_of(builder, &patterns->memfd);
	uint32_t foreign = pd_outcome_of(builder, &patterns->foreign);
	struct pd_block *block;

	pd_path_automaton_build(builder, &patterns->paths);
	block = pd_builder_line(builder, PD_LINE_BLOCK);
	block->memfd = memfd;
	block->foreign = foreign;
	if (!builder->exhausted) {
		block->visible = pd_path_automaton_root(&patterns->paths, 0);
		if (builder->annex && !adds_to_file_systems(patterns))
			pd_block_borrow_views(block, builder->annex);
		else
			add_file_systems(builder, patterns);
	}
	for (unsigned space = 0; space < PD_MAX_SPACES; space++)
		pd_builder_set_space(builder, space, build_space(builder, patterns, space));
	if (patterns->host_names.count)
		pd_builder_set_space(builder, PD_SPACE_HOST_NAME,
		                     pd_host_name_space_build(builder, &patterns->host_names));
	if (builder->base)
		make_annex(patterns);
	else if (builder->annex)
		rewind_to_annex(patterns);
}

void pd_block_patterns_free(struct pd_block_patterns *patterns)
{
	pd_path_automaton_free(&patterns->paths);
	pd_interned_free(&patterns->file_systems);
	for (unsigned space = 0; space < PD_MAX_SPACES; space++) {
		pd_number_patterns_free(&patterns->spaces[space]);
		pd_number_patterns_free(&patterns->annex.spaces[space]);
	}
	vec_free(&patterns->host_names);
	vec_free(&patterns->memfd);
	vec_free(&patterns->foreign);
}
