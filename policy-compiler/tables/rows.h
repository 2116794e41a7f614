/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays out the choice of one step among many, by a symbol, as rows. */
#ifndef PADDOCK_ROWS_H
#define PADDOCK_ROWS_H

#include "policy-compiler/tables/builder.h"

/* Symbols up to `high`, from the previous interval's. The last one takes all that are left. */
struct pd_interval {
	uint32_t high;
	uint32_t step;
};

/* Fills in the row at `line`, keeping its result, and adds the inner rows that it needs. */
void pd_rows_write(struct pd_builder *builder, uint32_t line, const struct pd_interval *intervals,
                   size_t count);

#endif
