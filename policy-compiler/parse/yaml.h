/* SPDX-License-Identifier: GPL-2.0-only */
/* YAML documents as trees with positions, read within fixed limits. */
#ifndef PADDOCK_YAML_H
#define PADDOCK_YAML_H

#include "policy-compiler/language/diagnostics.h"

#define PD_MAX_NESTING 16
#define PD_MAX_VALUES 500000 /* in one document */
#define PD_MAX_ANCHORS 256
#define PD_MAX_VALUE_SIZE 16384
#define PD_MAX_ALIASED_BYTES (16U << 20) /* in one file; each value counts as at least 64 */

enum pd_yaml_type {
	PD_YAML_NULL,
	PD_YAML_TEXT,
	PD_YAML_LIST,
	PD_YAML_MAPPING,
};

struct pd_yaml {
	enum pd_yaml_type type;
	struct pd_position at;
	char *text;                           /* trimmed; NULL unless PD_YAML_TEXT */
	VEC(const struct pd_yaml *) children; /* of a mapping: each key, then its value */
	size_t weight;                        /* what an alias of it costs; 0 until it is complete */
};

/* Calls `take` with each document that is not empty. The tree lasts for that call, whose failure ends
 * nothing. */
int pd_yaml_read(const struct pd_source *source, size_t length, struct pd_diagnostics *diagnostics,
                 int (*take)(void *context, const struct pd_yaml *root), void *context);

#endif
