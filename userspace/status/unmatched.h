/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rules and selectors that cannot match. A tenant's image or links can cause these, so they are shown, but
 * change no exit status.
 */
#ifndef PADDOCK_UNMATCHED_H
#define PADDOCK_UNMATCHED_H

#include "policy-compiler/language/model.h"

struct pd_unmatched {
	const struct pd_block *block;
	const char *what;     /* as `deny read /srv/vault` or `select units shop.service` */
	const char *file;     /* NULL if unknown */
	unsigned line;        /* 0 if unknown */
	const char *instance; /* the top cgroup of the one in which it cannot match; NULL for all */
	const char *reason;
	const char *meant; /* the spelling that was probably meant, or NULL */
};

struct pd_unmatched_list {
	struct pd_unmatched *items;
	size_t count, capacity;
};

/* Copies the strings. */
void pd_unmatched_add(struct pd_unmatched_list *list, struct pd_unmatched entry);
void pd_unmatched_free(struct pd_unmatched_list *list);

#endif
