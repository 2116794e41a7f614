// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/block.h"

#include "bpf-lsm/match/components.h"
#include "policy-compiler/language/pod_selector.h"
#include "policy-compiler/tables/annex.h"

#include <string.h>

uint64_t pd_boundary_id(const char *name)
{
	uint64_t id = PD_MIX;

	for (; *name; name++)
		id = pd_mix(id, (unsigned char)*name);
	/* 0 stands for no boundary. */
	return id | 1;
}

const char *pd_block_name(const struct pd_block *block)
{
	return (const char *)(block + PD_LINE_NAME);
}

unsigned pd_block_version(const struct pd_block *block)
{
	return block->flags & PD_BLOCK_VERSION_2 ? 2 : 1;
}

const char *pd_block_source(const struct pd_block *block, uint32_t origin)
{
	return (const char *)(block + block->sources) + (size_t)PD_ORIGIN_SOURCE(origin) * PD_SOURCE_SIZE;
}

static const char *note_in(const struct pd_block *block, enum pd_note_type type, const char *previous)
{
	const char *note = previous ? previous + strlen(previous) + 1 : (const char *)(block + block->notes);

	for (; *note != PD_NOTE_END; note += strlen(note) + 1)
		if (*note == (char)type)
			return note + 1;
	return NULL;
}

/* The annex has the guards' facts. */
const char *pd_block_note(const struct pd_block *block, enum pd_note_type type, const char *previous)
{
	const struct pd_block *annex = type == PD_NOTE_FACT ? pd_block_annex(block) : NULL;

	if (annex && (uintptr_t)previous - (uintptr_t)annex < (size_t)annex->lines * PD_LINE)
		return note_in(annex, type, previous);
	return note_in(block, type, previous) ?: annex ? note_in(annex, type, NULL) : NULL;
}

uint64_t pd_program_id(const char *boundary, const char *program)
{
	uint64_t id = pd_mix(pd_boundary_id(boundary) * PD_MIX, pd_boundary_id(program)) | 1;

	/* The hash is weak, and all boundaries see a task's IDs. So a tenant's are even, and nobody else's.
	 */
	return pd_is_tenants_boundary(boundary) ? id << 1 : id;
}

const char *pd_block_program_name(const struct pd_block *block, uint32_t id)
{
	for (const char *name = NULL; (name = pd_block_note(block, PD_NOTE_PROGRAM, name));)
		if ((uint32_t)pd_program_id(pd_block_name(block), name) == id)
			return name;
	return NULL;
}

const char *pd_block_program_statement(const struct pd_block *block, const char *statement,
                                       const char **program)
{
	for (*program = NULL;
	     block->programs && (*program = pd_block_note(block, PD_NOTE_PROGRAM, *program));) {
		AUTO_FREE char *start = pd_format(PD_PROGRAM_STATEMENT, *program);

		if (!strncmp(statement, start, strlen(start)))
			return statement + strlen(start);
	}
	return NULL;
}

bool pd_block_equal(const struct pd_block *one, const struct pd_block *other)
{
	struct pd_block header;

	if (one == other || !one || !other)
		return one == other;
	header = *one;
	header.annex = other->annex;
	return !memcmp(&header, other, PD_LINE) &&
	       !memcmp(one + 1, other + 1, (size_t)(one->lines - 1) * PD_LINE) &&
	       pd_annex_equal(pd_block_annex(one), pd_block_annex(other));
}

/* The note of a selector is '+' to select or '-' to except, one digit for its type, and its text. */
#define SELECTOR_TEXT_OFFSET 2

_Static_assert(PD_SELECTOR_TYPES <= 10, "a selector's type is stored as one digit");

char *pd_selector_note(const struct pd_selector *selector)
{
	return pd_format("%c%d%s", selector->except ? '-' : '+', selector->type, selector->text ?: "");
}

bool pd_block_next_selector(const struct pd_block *block, struct pd_stored_selector *selector)
{
	/* They come before all other notes, in every layout. */
	const char *note = selector->text ? selector->text + strlen(selector->text) + 1
	                                  : (const char *)(block + block->notes);

	if (*note++ != PD_NOTE_SELECTOR)
		return false;
	*selector = (struct pd_stored_selector){
	        .type = note[1] - '0', .except = note[0] == '-', .text = note + SELECTOR_TEXT_OFFSET};
	return true;
}

char *pd_lines_note(const struct pd_model *model)
{
	struct pd_text lines = {0};

	pd_text_printf(&lines, "%u", model->at.line);
	vec_each(selector, &model->selectors)
		pd_text_printf(&lines, " %u", selector->at.line);
	return pd_text_take(&lines);
}

static unsigned noted_line(const struct pd_block *block, size_t index)
{
	const char *lines = pd_block_note(block, PD_NOTE_LINES, NULL);

	for (; lines && index; index--)
		lines = strchr(lines + 1, ' ');
	return lines ? strtoul(lines, NULL, 10) : 0;
}

unsigned pd_block_line(const struct pd_block *block)
{
	return noted_line(block, 0);
}

unsigned pd_block_wildest_selector_line(const struct pd_block *block)
{
	size_t index = 0, wildest = 0, most = 0;

	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		size_t wildcards = 0;

		index++;
		for (const char *at = selector.text; (at = strpbrk(at, "*?[")); at++)
			wildcards++;
		if (wildcards > most) {
			most = wildcards;
			wildest = index;
		}
	}
	return noted_line(block, wildest);
}

const struct pd_block *pd_image_block(const struct pd_image *image, const struct pd_block *previous)
{
	const struct pd_block *next =
	        previous ? previous + previous->lines : (const struct pd_block *)(image + 1);

	return next < (const struct pd_block *)(image + image->index) && !(next->flags & PD_BLOCK_ANNEX)
	               ? next
	               : NULL;
}

const struct pd_binding *pd_image_bindings(const struct pd_image *image)
{
	return (const struct pd_binding *)(image + image->bindings_line);
}
