/* SPDX-License-Identifier: GPL-2.0-only */
/* Joins blocks into the image that the kernel gets, with an index that says which cgroups they confine. */
#ifndef PADDOCK_IMAGE_H
#define PADDOCK_IMAGE_H

#include "policy-compiler/language/launcher.h"
#include "policy-compiler/tables/compile.h"

/*
 * Joins blocks, fresh or taken from another image, into an image that is freed with free(). Bindings to
 * absent boundaries are left out. `launchers` may be NULL. Returns 0, -E2BIG past a limit, or -EEXIST when
 * two blocks have one ID.
 */
int pd_link(const struct pd_block *const *blocks, size_t count, const struct pd_binding *bindings,
            size_t binding_count, const struct pd_launchers *launchers, struct pd_image **image,
            struct pd_compile_error *error);
/* The same, but gives only the header, and so needs no room for a copy of the blocks. */
int pd_link_header(const struct pd_block *const *blocks, size_t count, const struct pd_launchers *launchers,
                   struct pd_image *header, struct pd_compile_error *error);

#endif
