/* SPDX-License-Identifier: GPL-2.0-only */
/* From a model to a block of tables, and from blocks to the image that the kernel gets. */
#ifndef PADDOCK_COMPILE_H
#define PADDOCK_COMPILE_H

#include "policy-compiler/language/model.h"

struct pd_compile_error {
	const struct pd_rule *rule; /* the likeliest cause, or NULL */
	char message[256];
};

/*
 * Makes a block, to be freed with free(), and sets the rules' findings. The same model gives the same bytes.
 * Returns 0, or -E2BIG when the tables would pass a limit.
 */
int pd_compile(struct pd_model *model, struct pd_block **block, struct pd_compile_error *error);

uint64_t pd_boundary_id(const char *name);
const char *pd_block_name(const struct pd_block *block);
/* The file name behind PD_ORIGIN_SOURCE(). Names longer than the field lose their start. */
const char *pd_block_source(const struct pd_block *block, uint32_t origin);
/* The first note of this type, or the next after `previous`; NULL at the end. */
const char *pd_block_note(const struct pd_block *block, enum pd_note_type type, const char *previous);

/*
 * Joins blocks, fresh or taken from another image, into an image that is freed with free(). Bindings to
 * absent boundaries are left out. Returns 0, -E2BIG past a limit, or -EEXIST when two blocks have one ID.
 */
int pd_link(const struct pd_block *const *blocks, size_t count, const struct pd_binding *bindings,
            size_t binding_count, struct pd_image **image, struct pd_compile_error *error);

/* The first block, or the next after `previous`; NULL at the end. */
const struct pd_block *pd_image_block(const struct pd_image *image, const struct pd_block *previous);
const struct pd_binding *pd_image_bindings(const struct pd_image *image);

#endif
