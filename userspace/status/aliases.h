/* SPDX-License-Identifier: GPL-2.0-only */
/* The aliases of units that a loaded boundary followed when it was applied. */
#ifndef PADDOCK_STATUS_ALIASES_H
#define PADDOCK_STATUS_ALIASES_H

#include "policy-compiler/host/host.h"
#include "policy-compiler/tables/block.h"

/* Appends a sentence for each selected name that now stands for another unit than it did. */
void pd_alias_drift(struct pd_host *host, const struct pd_block *block, struct pd_strings *drift);
/* Whether this line of pd_block_difference() is there only because the block followed an alias. */
bool pd_alias_accounts_for(const struct pd_block *block, const char *line);

#endif
