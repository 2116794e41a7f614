/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds the chain of index blocks, which say what cgroups each boundary confines and which programs launch.
 */
#ifndef PADDOCK_INDEX_H
#define PADDOCK_INDEX_H

#include "policy-compiler/language/launcher.h"
#include "policy-compiler/tables/builder.h"
#include "policy-compiler/tables/roster.h"

struct pd_indexed_boundary {
	const struct pd_block *block;
	uint32_t line; /* of the block, in the image */
	VEC(struct pd_binding) bindings;
	struct pd_pod_list pods, excepted_pods;
};

/* The most that the list of bindings takes, after the index. */
#define PD_BINDING_LIST_LINES (PD_MAX_BINDINGS * sizeof(struct pd_binding) / PD_LINE)

/*
 * Appends the blocks to the image's lines. If that fails, `*culprit` gets a boundary whose
 * selectors are too large, by themselves or for the lines and blocks that the others have left.
 */
bool pd_index_build(const struct pd_indexed_boundary *boundaries, size_t count,
                    const struct pd_launchers *launchers, struct pd_line_list *image,
                    const struct pd_block **culprit);

/* Whether the boundary's selectors fit in an index block. */
bool pd_index_can_hold(const struct pd_block *block);

#endif
