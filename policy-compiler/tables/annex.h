/* SPDX-License-Identifier: GPL-2.0-only */
/* Annexes: see abi/tables.h. Outside an image, a process keeps each different one once, while it is held. */
#ifndef PADDOCK_ANNEX_H
#define PADDOCK_ANNEX_H

#include "bpf-lsm/abi/tables.h"
#include "policy-compiler/base/memory.h"

/* Takes finished lines over, and returns them or their like as an annex that the caller holds. */
const struct pd_block *pd_annex_hold(struct pd_block *lines);
/* It may be NULL. */
void pd_annex_release(const struct pd_block *annex);

/* Takes the block, and returns it as one that holds the annex too. */
struct pd_block *pd_annex_attach(struct pd_block *block, const struct pd_block *annex);
/* Frees a block from pd_compile(), which may be NULL, and lets go of its annex. */
void pd_block_free(struct pd_block *block);
/* A copy with its annex behind it, which can go to another process and is freed with free(). */
struct pd_block *pd_block_flatten(const struct pd_block *block, size_t *bytes);

/* NULL if it has none. */
const struct pd_block *pd_block_annex(const struct pd_block *block);
/* Either may be NULL. */
bool pd_annex_equal(const struct pd_block *one, const struct pd_block *other);

/* The different annexes of an image's blocks, in order. All zeroes is empty. */
struct pd_placed_annex {
	const struct pd_block *annex;
	size_t line; /* from the first */
};

struct pd_annex_list {
	VEC(struct pd_placed_annex) placed;
	VEC(struct pd_placed_annex) copies; /* every one that was offered, so that none is compared twice */
	size_t lines;
};

/* Adds the annex unless the list has its like, and returns the line of that. */
size_t pd_annex_place(struct pd_annex_list *list, const struct pd_block *annex);

#endif
