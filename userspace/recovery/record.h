/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files in which quarantines and seals are kept: `paddock-KIND VERSION`, lines of `KEY VALUE`, then
 * `sha256 DIGEST` of all that came before. Values are escaped, so they may hold any byte but NUL.
 */
#ifndef PADDOCK_RECORD_H
#define PADDOCK_RECORD_H

#include "policy-compiler/base/memory.h"

#define PD_RECORD_VERSION 1

struct pd_field {
	char *key, *value;
};

/* All zeroes is empty. */
struct pd_record {
	VEC(struct pd_field) fields;
	char *fault; /* why a file that was read cannot be trusted; its legible fields are still there */
};

void pd_record_add(struct pd_record *record, const char *key, const char *value);
void pd_record_add_time(struct pd_record *record);
/* The first such value, or NULL. */
const char *pd_record_get(const struct pd_record *record, const char *key);
void pd_record_free(struct pd_record *record);

#define AUTO_RECORD CLEANUP(pd_record_free)

/* PD_STORE/KINDs/NAME, to be freed. */
char *pd_record_path(const char *kind, const char *name);

/* These print nothing, and return 0 or -errno. Reading sets `fault` on any failure but -ENOENT. */
int pd_record_read(const char *kind, const char *name, struct pd_record *record);
/* A crash leaves the old file or the new. */
int pd_record_write(const char *kind, const char *name, const struct pd_record *record);
int pd_record_remove(const char *kind, const char *name);
int pd_record_list(const char *kind, struct pd_strings *names);

#endif
