/* SPDX-License-Identifier: GPL-2.0-only */
/* From a model to a block of tables. */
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

#endif
