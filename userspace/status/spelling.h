/* SPDX-License-Identifier: GPL-2.0-only */
/* What was probably meant by a selector that matches nothing. */
#ifndef PADDOCK_STATUS_SPELLING_H
#define PADDOCK_STATUS_SPELLING_H

#include "policy-compiler/host/host.h"
#include "policy-compiler/tables/block.h"

/* The key and its item, as `units: shop.service`, to be freed; or NULL. */
char *pd_selector_meant(struct pd_host *host, const struct pd_stored_selector *selector);

#endif
