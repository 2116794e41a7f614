// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/compile.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "bpf-lsm/match/components.h"
#include "policy-compiler/tables/transitions.h"
#include "policy-compiler/tables/lower.h"
#include "policy-compiler/tables/block.h"

struct sources {
	struct pd_interned seen;
	struct pd_text names;
};

static uint32_t origin_of(struct sources *sources, const struct pd_position *at)
{
	const char *name = at->source ? at->source->name : "";
	size_t length = strlen(name);
	uint32_t number = pd_intern_bytes(&sources->seen, name, length);

	if ((size_t)number * PD_SOURCE_SIZE == sources->names.count) {
		char field[PD_SOURCE_SIZE] = {0};

		if (length < sizeof(field))
			memcpy(field, name, length + 1);
		else
			snprintf(field, sizeof(field), "...%s", name + length - (sizeof(field) - 4));
		pd_text_add(&sources->names, field, sizeof(field));
	}
	if (!at->line)
		return PD_ORIGIN(number, 1);
	return PD_ORIGIN(number, at->line < PD_MAX_SOURCE_LINE ? at->line : PD_MAX_SOURCE_LINE);
}

static void lower_rules(struct pd_builder *builder, struct pd_patterns *patterns, struct pd_model *model)
{
	static const enum pd_verb free_towards_self[] = {PD_SIGNAL, PD_INSPECT, PD_IPC, PD_ACCEPT};
	struct sources sources = {0};
	uint32_t line;

	vec_each(rule, &model->rules) {
		rule->findings = 0;
		rule->cancelled_by = rule->covered_by = rule->writable_by = NULL;
		pd_lower_rule(builder, patterns, rule, origin_of(&sources, &rule->at));
	}
	for (size_t i = 0; i < ARRAY_SIZE(free_towards_self) && !model->flags; i++) {
		struct pd_rule rule = {
		        .effect = PD_ALLOW,
		        .verb = free_towards_self[i],
		        .object = {.type = PD_OBJECT_PEER,
		                   .peer = {.type = PD_PEER_SELF, .ports = {0, UINT16_MAX}}},
		};

		pd_lower_rule(builder, patterns, &rule, 0);
	}
	builder->exhausted |= pd_interned_count(&sources.seen) > PD_MAX_SOURCES;
	line = pd_builder_add_bytes(builder, sources.names.items, sources.names.count);
	((struct pd_block *)pd_builder_line(builder, PD_LINE_BLOCK))->sources = line;
	pd_interned_free(&sources.seen);
	pd_text_free(&sources.names);
}

static void add_file_systems(struct pd_builder *builder, struct pd_patterns *patterns)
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

static void build_automata(struct pd_builder *builder, struct pd_patterns *patterns)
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
		add_file_systems(builder, patterns);
	}
	for (int space = 0; space < PD_SPACES; space++) {
		uint32_t culprit = UINT32_MAX;
		uint32_t first =
		        pd_number_build(builder, &patterns->spaces[space], pd_outcome_of, builder, &culprit);

		((struct pd_spaces *)pd_builder_line(builder, PD_LINE_SPACES))->first[space] = first;
		if (!builder->culprit)
			builder->culprit = culprit + 1;
	}
	pd_path_automaton_free(&patterns->paths);
	pd_interned_free(&patterns->file_systems);
	vec_free(&patterns->memfd);
	vec_free(&patterns->foreign);
}

static void add_note(struct pd_text *notes, enum pd_note_type type, const char *text)
{
	pd_text_printf(notes, "%c%s%c", type, text, '\0');
}

static uint32_t add_notes(struct pd_builder *builder, const struct pd_model *model)
{
	AUTO_TEXT struct pd_text notes = {0};

	vec_each(selector, &model->selectors) {
		AUTO_FREE char *text = pd_selector_note(selector);

		add_note(&notes, PD_NOTE_SELECTOR, text);
	}
	vec_each(note, &model->notes)
		add_note(&notes, note->type, note->text);
	pd_text_add(&notes, &(char){PD_NOTE_END}, 1);
	return pd_builder_add_bytes(builder, notes.items, notes.count);
}

static uint32_t flags_of(const struct pd_model *model)
{
	uint32_t flags = model->flags;

	if (model->audit_mode)
		flags |= PD_BLOCK_AUDIT_MODE;
	if (model->default_allow)
		flags |= PD_BLOCK_DEFAULT_ALLOW;
	if ((model->waived | model->partly_waived) & 1U << PD_GUARD_CGROUPS)
		flags |= PD_BLOCK_MANAGES_CGROUPS;
	vec_each(rule, &model->rules)
		if (rule->verb == PD_ACCEPT)
			flags |= PD_BLOCK_JUDGES_ACCEPT |
			         (rule->effect == PD_ALLOW ? PD_BLOCK_ACCEPT_LIST : 0);
	return flags;
}

static int too_big(const struct pd_builder *builder, struct pd_compile_error *error)
{
	error->rule = builder->culprit ? builder->clauses.items[builder->culprit - 1].rule : NULL;
	snprintf(error->message, sizeof(error->message),
	         "the rules combine into too many cases for one boundary's tables (at most %u MiB)",
	         PD_MAX_BLOCK_LINES / 1024 * PD_LINE / 1024);
	return -E2BIG;
}

int pd_compile(struct pd_model *model, struct pd_block **block, struct pd_compile_error *error)
{
	CLEANUP(pd_builder_free) struct pd_builder builder;
	struct pd_patterns patterns = {0};
	struct pd_block *header;
	uint32_t notes;

	pd_builder_init(&builder);
	builder.default_allow = model->default_allow;
	lower_rules(&builder, &patterns, model);
	build_automata(&builder, &patterns);
	notes = add_notes(&builder, model);
	if (builder.exhausted)
		return too_big(&builder, error);

	snprintf(pd_builder_line(&builder, PD_LINE_NAME), PD_NAME_SIZE, "%s", model->name);
	header = pd_builder_take(&builder);
	header->id = pd_boundary_id(model->name);
	header->flags = flags_of(model);
	header->notes = notes;
	*block = header;
	return 0;
}
