/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks at a file beneath a root. It follows no link and changes nothing, but it may wait for ever. */
#ifndef PADDOCK_LOOKUP_H
#define PADDOCK_LOOKUP_H

#include "policy-compiler/base/memory.h"

/* Each says what the answer holds. */
enum pd_lookup_type {
	PD_LOOK_UP_NODE,       /* a struct stat, and then a link's target */
	PD_LOOK_UP_ENTRIES,    /* for each, unsorted: a byte with its d_type, its name, and a NUL */
	PD_LOOK_UP_MAGIC,      /* the file system's, as a uint32_t */
	PD_LOOK_UP_GENERATION, /* of an inode of a tmpfs, as a uint32_t */
};

struct pd_lookup {
	enum pd_lookup_type type;
	const char *path;    /* absolute */
	size_t most_entries; /* a directory with more gives -E2BIG */
};

/* Appends the answer. Returns 0 or -errno. */
int pd_look_up(int root, const struct pd_lookup *lookup, struct pd_text *answer);

#endif
