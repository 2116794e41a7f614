// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/image.h"

#include "policy-compiler/tables/annex.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/index.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct by_id {
	uint64_t id;
	struct pd_indexed_boundary *boundary;
};

struct linking {
	size_t count;
	struct pd_indexed_boundary *boundaries;
	struct by_id *by_id;
	struct pd_annex_list annexes;
	size_t first_annex;              /* its line */
	VEC(struct pd_binding) bindings; /* those that are kept */
	struct pd_roster roster;
	struct pd_image header;
	struct pd_line_list lines;
};

static void linking_free(struct linking *linking)
{
	for (size_t i = 0; i < linking->count; i++) {
		vec_free(&linking->boundaries[i].bindings);
		vec_free(&linking->boundaries[i].pods);
		vec_free(&linking->boundaries[i].excepted_pods);
	}
	pd_roster_free(&linking->roster);
	free(linking->boundaries);
	free(linking->by_id);
	vec_free(&linking->annexes.placed);
	vec_free(&linking->annexes.copies);
	vec_free(&linking->bindings);
	vec_free(&linking->lines);
}

/* The block's file may be gone, so the place is the one that it had when it was compiled. */
static int too_large(struct pd_compile_error *error, const struct pd_block *block, unsigned line,
                     const char *problem)
{
	const char *file = pd_block_note(block, PD_NOTE_FILE, NULL);
	AUTO_TEXT struct pd_text place = {0};

	if (file && line)
		pd_text_printf(&place, "%s:%u: ", file, line);
	else if (file)
		pd_text_printf(&place, "%s: ", file);
	snprintf(error->message, sizeof(error->message), "%sboundary '%s' %s", place.items ?: "",
	         pd_block_name(block), problem);
	return -E2BIG;
}

static int past_limit(struct pd_compile_error *error, const struct pd_block *block, const char *what,
                      size_t count, size_t limit)
{
	AUTO_FREE char *problem =
	        pd_format("is part of a policy that needs %zu %s, and the limit is %zu", count, what, limit);

	return too_large(error, block, pd_block_line(block), problem);
}

static int compare_ids(const void *left, const void *right)
{
	uint64_t a = ((const struct by_id *)left)->id, b = ((const struct by_id *)right)->id;

	return (a > b) - (a < b);
}

/* Leaves room for the blocks and their annexes. It takes no memory until they are copied there. */
static int place_blocks(struct linking *linking, const struct pd_block *const *blocks,
                        struct pd_compile_error *error)
{
	const size_t room = PD_MAX_IMAGE_LINES - PD_MAX_BLOCK_LINES;
	size_t lines = 1, largest = 0;

	for (size_t i = 0; i < linking->count; lines += blocks[i++]->lines) {
		linking->boundaries[i] = (struct pd_indexed_boundary){.block = blocks[i], .line = lines};
		linking->by_id[i] = (struct by_id){blocks[i]->id, &linking->boundaries[i]};
		if (blocks[i]->lines > blocks[largest]->lines)
			largest = i;
		if (blocks[i]->annex)
			pd_annex_place(&linking->annexes, pd_block_annex(blocks[i]));
	}
	linking->first_annex = lines;
	lines += linking->annexes.lines;
	if (linking->count > PD_MAX_BOUNDARIES)
		return past_limit(error, blocks[PD_MAX_BOUNDARIES], "boundaries", linking->count,
		                  PD_MAX_BOUNDARIES);
	if (lines > room)
		return past_limit(error, blocks[largest], "bytes of tables", lines * PD_LINE, room * PD_LINE);
	qsort(linking->by_id, linking->count, sizeof(*linking->by_id), compare_ids);
	for (size_t i = 1; i < linking->count; i++) {
		if (linking->by_id[i].id == linking->by_id[i - 1].id) {
			snprintf(error->message, sizeof(error->message),
			         "two boundaries have the same name or ID");
			return -EEXIST;
		}
	}
	vec_reserve(&linking->lines, lines);
	linking->lines.count = lines;
	return 0;
}

static struct pd_block *copy_block(struct linking *linking, size_t line, const struct pd_block *block)
{
	return memcpy(linking->lines.items + line, block, (size_t)block->lines * PD_LINE);
}

static void copy_blocks(struct linking *linking)
{
	for (size_t i = 0; i < linking->count; i++) {
		const struct pd_indexed_boundary *boundary = &linking->boundaries[i];
		struct pd_block *copy = copy_block(linking, boundary->line, boundary->block);

		if (copy->annex)
			copy->annex = linking->first_annex - boundary->line +
			              pd_annex_place(&linking->annexes, pd_block_annex(boundary->block));
	}
	vec_each(placed, &linking->annexes.placed)
		copy_block(linking, linking->first_annex + placed->line, placed->annex);
}

static int deal_bindings(struct linking *linking, const struct pd_binding *bindings, size_t count,
                         struct pd_compile_error *error)
{
	const struct pd_indexed_boundary *most_bound = NULL;
	struct pd_interned seen = {0};

	for (size_t i = 0; i < count; i++) {
		const struct by_id *owner =
		        bsearch(&(struct by_id){.id = bindings[i].boundary}, linking->by_id, linking->count,
		                sizeof(*linking->by_id), compare_ids);

		if (!owner ||
		    pd_intern_bytes(&seen, &bindings[i], sizeof(bindings[i])) < linking->bindings.count)
			continue;
		vec_push(&linking->bindings, bindings[i]);
		vec_push(&owner->boundary->bindings, bindings[i]);
		if (!most_bound || owner->boundary->bindings.count > most_bound->bindings.count)
			most_bound = owner->boundary;
	}
	pd_interned_free(&seen);
	if (most_bound && linking->bindings.count > PD_MAX_BINDINGS)
		return past_limit(error, most_bound->block, "bindings", linking->bindings.count,
		                  PD_MAX_BINDINGS);
	return 0;
}

static void deal_pods(struct linking *linking)
{
	struct pd_indexed_boundary *first = linking->boundaries, *end = first + linking->count;

	for (const struct pd_indexed_boundary *boundary = first; boundary < end; boundary++)
		if (!strcmp(pd_block_name(boundary->block), PD_ROSTER))
			pd_roster_read(boundary->block, &linking->roster);
	for (struct pd_indexed_boundary *boundary = first; boundary < end; boundary++) {
		pd_roster_match(&linking->roster, boundary->block, false, &boundary->pods);
		pd_roster_match(&linking->roster, boundary->block, true, &boundary->excepted_pods);
	}
}

/* The list that user space reads. */
static void append_bindings(struct linking *linking)
{
	size_t length = linking->bindings.count * sizeof(struct pd_binding), first = linking->lines.count;

	while ((linking->lines.count - first) * PD_LINE < length)
		vec_push(&linking->lines, (struct pd_line_bytes){0});
	if (length)
		memcpy(linking->lines.items + first, linking->bindings.items, length);
}

/* Writes all but the header, the blocks and their annexes. `linking` starts as all zeroes. */
static int lay_out(struct linking *linking, const struct pd_block *const *blocks, size_t count,
                   const struct pd_binding *bindings, size_t binding_count,
                   const struct pd_launchers *launchers, struct pd_compile_error *error)
{
	struct pd_image *header = &linking->header;
	const struct pd_block *culprit;
	int result;

	linking->count = count;
	linking->boundaries = pd_alloc(count, sizeof(*linking->boundaries));
	linking->by_id = pd_alloc(count, sizeof(*linking->by_id));
	*error = (struct pd_compile_error){0};
	result = place_blocks(linking, blocks, error)
	                 ?: deal_bindings(linking, bindings, binding_count, error);
	if (result)
		return result;
	deal_pods(linking);
	*header = (struct pd_image){.layout = PD_LAYOUT, .boundaries = count, .index = linking->lines.count};
	if (!pd_index_build(linking->boundaries, count, launchers, &linking->lines, &culprit))
		return too_large(
		        error, culprit, pd_block_wildest_selector_line(culprit),
		        "has selectors that combine with the policy's others into too many cases; use fewer wildcards");
	header->bindings_line = linking->lines.count;
	header->bindings = linking->bindings.count;
	append_bindings(linking);
	header->lines = linking->lines.count;
	for (size_t i = 0; i < count; i++)
		header->flags |= blocks[i]->flags;
	return 0;
}

int pd_link(const struct pd_block *const *blocks, size_t count, const struct pd_binding *bindings,
            size_t binding_count, const struct pd_launchers *launchers, struct pd_image **image,
            struct pd_compile_error *error)
{
	CLEANUP(linking_free) struct linking linking = {0};
	int result = lay_out(&linking, blocks, count, bindings, binding_count, launchers, error);

	if (result)
		return result;
	copy_blocks(&linking);
	*image = (struct pd_image *)linking.lines.items;
	**image = linking.header;
	linking.lines = (struct pd_line_list){0};
	return 0;
}

int pd_link_header(const struct pd_block *const *blocks, size_t count, const struct pd_launchers *launchers,
                   struct pd_image *header, struct pd_compile_error *error)
{
	CLEANUP(linking_free) struct linking linking = {0};
	int result = lay_out(&linking, blocks, count, NULL, 0, launchers, error);

	if (!result)
		*header = linking.header;
	return result;
}
