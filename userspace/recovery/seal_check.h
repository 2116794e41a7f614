/* SPDX-License-Identifier: GPL-2.0-only */
/* Compares a boundary's files with its stored seal. */
#ifndef PADDOCK_RECOVERY_SEAL_CHECK_H
#define PADDOCK_RECOVERY_SEAL_CHECK_H

#include "userspace/recovery/seal.h"

struct pd_seal_change {
	const char *how; /* `added`, `removed`, `changed`, `changed mode or owner`, or `unreadable` */
	char *boundary, *path;
};

struct pd_seal_changes {
	struct pd_seal_change *items;
	size_t count, capacity;
};

/* Appends how the files differ from the stored seal. -ENOENT, with no message, if there is none. */
int pd_seal_verify(const struct pd_block *block, struct pd_seal_changes *changes);
void pd_seal_changes_free(struct pd_seal_changes *changes);

/* Adds the member `changes` to `json`, or without it prints a line each. */
struct json_object;
void pd_seal_changes_show(const struct pd_seal_changes *changes, struct json_object *json);

#endif
