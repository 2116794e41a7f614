// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/annex.h"

#include "bpf-lsm/match/platform.h"
#include "policy-compiler/base/intern.h"

struct held_annex {
	struct pd_block *annex;
	size_t holders;
};

/* Not a policy's, since blocks outlive theirs, and those of many policies may wait for one image. */
static VEC(struct held_annex) held;

static struct held_annex *find_held(const struct pd_block *annex)
{
	vec_each(known, &held)
		if (pd_annex_equal(known->annex, annex))
			return known;
	return NULL;
}

const struct pd_block *pd_annex_hold(struct pd_block *lines)
{
	struct held_annex *known;

	lines->flags = PD_BLOCK_ANNEX;
	/* A boundary's ID is odd, so no search for one finds this. */
	lines->id = pd_checksum(lines, (size_t)lines->lines * PD_LINE) << 1;
	known = find_held(lines);
	if (!known) {
		vec_push(&held, (struct held_annex){lines, 1});
		return lines;
	}
	free(lines);
	known->holders++;
	return known->annex;
}

void pd_annex_release(const struct pd_block *annex)
{
	struct held_annex *known = find_held(annex);

	if (!known || --known->holders)
		return;
	free(known->annex);
	*known = held.items[--held.count];
}

struct pd_block *pd_annex_attach(struct pd_block *block, const struct pd_block *annex)
{
	size_t capacity = 0;
	/* A copy, since the builder left room to spare, and a policy may keep thousands. */
	struct pd_block *whole = pd_grow(NULL, &capacity, block->lines + 1, PD_LINE);

	memcpy(whole, block, (size_t)block->lines * PD_LINE);
	memcpy(whole + block->lines, &annex, sizeof(const struct pd_block *));
	whole->annex = PD_ANNEX_APART;
	find_held(annex)->holders++;
	free(block);
	return whole;
}

void pd_block_free(struct pd_block *block)
{
	if (block && block->annex == PD_ANNEX_APART)
		pd_annex_release(pd_block_annex(block));
	free(block);
}

struct pd_block *pd_block_flatten(const struct pd_block *block, size_t *bytes)
{
	const struct pd_block *annex = pd_block_annex(block);
	size_t lines = block->lines + (annex ? annex->lines : 0);
	struct pd_block *flat = memcpy(pd_alloc(lines, PD_LINE), block, (size_t)block->lines * PD_LINE);

	if (annex) {
		flat->annex = block->lines;
		memcpy(flat + flat->annex, annex, (size_t)annex->lines * PD_LINE);
	}
	*bytes = lines * PD_LINE;
	return flat;
}

const struct pd_block *pd_block_annex(const struct pd_block *block)
{
	return block->annex ? pd_annex_of(block) : NULL;
}

bool pd_annex_equal(const struct pd_block *one, const struct pd_block *other)
{
	return one == other || (one && other && one->id == other->id && one->lines == other->lines &&
	                        !memcmp(one, other, (size_t)one->lines * PD_LINE));
}

size_t pd_annex_place(struct pd_annex_list *list, const struct pd_block *annex)
{
	struct pd_placed_annex copy = {annex, list->lines};

	vec_each(known, &list->copies)
		if (known->annex == annex)
			return known->line;
	vec_each(placed, &list->placed)
		if (pd_annex_equal(placed->annex, annex))
			copy.line = placed->line;
	if (copy.line == list->lines) {
		vec_push(&list->placed, copy);
		list->lines += annex->lines;
	}
	vec_push(&list->copies, copy);
	return copy.line;
}
