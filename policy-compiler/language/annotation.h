/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of an `annotation` selector: KEY=GLOB, or several of those with ` and ` between them. */
#ifndef PADDOCK_ANNOTATION_H
#define PADDOCK_ANNOTATION_H

#include <stdbool.h>
#include <stddef.h>

struct pd_annotation_term {
	const char *key, *glob;
	size_t key_length, glob_length;
};

/* Reads one term and moves `rest` past it, to NULL after the last. Returns false if it is malformed. */
bool pd_annotation_take_term(const char **rest, struct pd_annotation_term *term);

#endif
