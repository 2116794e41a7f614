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

/* Helpers that report what has the wrong shape. Those that return int give 0 or -EINVAL. */

/* Fills `values` by the index of each key, ignoring case. A null or absent node is an empty mapping. */
int pd_yaml_fields(struct pd_diagnostics *diagnostics, const struct pd_yaml *node, const char *what,
                   const char *const *keys, size_t count, const struct pd_yaml **values);
/* The value under a key, or NULL. Reports nothing. */
const struct pd_yaml *pd_yaml_find(const struct pd_yaml *node, const char *key);
/* NULL after an error. */
const char *pd_yaml_text(struct pd_diagnostics *diagnostics, const struct pd_yaml *node, const char *what);
/* The index of the word, or -EINVAL. */
int pd_yaml_choice(struct pd_diagnostics *diagnostics, const struct pd_yaml *node, const char *what,
                   const char *const *words, size_t count);

/* Anything but a list stands for a list of one. An absent node is an empty list. */
static inline size_t pd_yaml_count(const struct pd_yaml *node)
{
	return !node ? 0 : node->type == PD_YAML_LIST ? node->children.count : 1;
}

static inline const struct pd_yaml *pd_yaml_item(const struct pd_yaml *node, size_t index)
{
	return node->type == PD_YAML_LIST ? node->children.items[index] : node;
}

#endif
