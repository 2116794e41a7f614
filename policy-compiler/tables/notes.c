// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/notes.h"

#include "policy-compiler/host/facts.h"
#include "policy-compiler/tables/block.h"

#include <string.h>

bool pd_note_is_common(const struct pd_note *note)
{
	return note->type == PD_NOTE_FACT && note->text[0] == PD_FACT_GUARD_MOUNTS;
}

static void add_note(struct pd_text *notes, enum pd_note_type type, const char *text)
{
	pd_text_add(notes, &(char){type}, 1);
	pd_text_add(notes, text, strlen(text) + 1);
}

static uint32_t finish(struct pd_builder *builder, struct pd_text *notes)
{
	pd_text_add(notes, &(char){PD_NOTE_END}, 1);
	return pd_builder_add_bytes(builder, notes->items, notes->count) - builder->base;
}

uint32_t pd_notes_write(struct pd_builder *builder, const struct pd_model *model, bool has_annex)
{
	AUTO_TEXT struct pd_text notes = {0};
	AUTO_FREE char *lines = pd_lines_note(model);

	vec_each(selector, &model->selectors) {
		AUTO_FREE char *text = pd_selector_note(selector);

		add_note(&notes, PD_NOTE_SELECTOR, text);
	}
	vec_each(note, &model->notes)
		if (!has_annex || !pd_note_is_common(note))
			add_note(&notes, note->type, note->text);
	add_note(&notes, PD_NOTE_LINES, lines);
	return finish(builder, &notes);
}

uint32_t pd_notes_write_common(struct pd_builder *builder, const struct pd_model *model)
{
	AUTO_TEXT struct pd_text notes = {0};

	vec_each(note, &model->notes)
		if (pd_note_is_common(note))
			add_note(&notes, note->type, note->text);
	return finish(builder, &notes);
}
