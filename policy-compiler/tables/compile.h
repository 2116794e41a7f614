/* SPDX-License-Identifier: GPL-2.0-only */
/* From a model to a block of tables. */
#ifndef PADDOCK_COMPILE_H
#define PADDOCK_COMPILE_H

#include "policy-compiler/language/model.h"

#include <limits.h>

struct pd_compile_error {
	const struct pd_rule *rule;         /* the likeliest cause, or NULL */
	const struct pd_selector *selector; /* the same, if the selectors are too large */
	char message[PATH_MAX + 256];       /* from pd_link(), it starts with a file and a line */
};

/*
 * Makes a block, to be freed with pd_block_free(), and sets the rules' findings. The same
 * model gives the same bytes. Returns 0, or -E2BIG when the tables would pass a limit.
 */
int pd_compile(struct pd_model *model, struct pd_block **block, struct pd_compile_error *error);

#endif
