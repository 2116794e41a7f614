/* SPDX-License-Identifier: GPL-2.0-only */
/* What a compiled boundary says about itself. */
#ifndef PADDOCK_BLOCK_TEXT_H
#define PADDOCK_BLOCK_TEXT_H

#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/compile.h"

/* `enforce`, `audit` or `quarantine`. */
const char *pd_block_mode(const struct pd_block *block);
/* Appends each, as `units shop.service` or `except cgroups /a`. */
void pd_block_selectors(const struct pd_block *block, struct pd_strings *selectors);
bool pd_block_selects_by_annotation(const struct pd_block *block);
/* Appends, sorted, the selectors and statements that `other` lacks. Either block may be NULL. */
void pd_block_difference(const struct pd_block *block, const struct pd_block *other,
                         struct pd_strings *lines);

#endif
