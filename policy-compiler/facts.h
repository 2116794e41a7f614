/* SPDX-License-Identifier: GPL-2.0-only */
/* What was looked up on the host when a boundary was compiled, and whether it still holds. */
#ifndef PADDOCK_FACTS_H
#define PADDOCK_FACTS_H

#include "policy-compiler/host.h"

/*
 * `fact` is the text of a PD_NOTE_FACT. Returns NULL while it holds, else a sentence to be freed, such as
 * "/dev/fuse was char 10:229 and is now missing". The sentence has no control characters.
 */
char *pd_fact_check(struct pd_host *host, const char *fact);

#endif
