/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes YAML trees apart, and reports what has the wrong shape. A failure is -EINVAL. */
#ifndef PADDOCK_YAML_SHAPES_H
#define PADDOCK_YAML_SHAPES_H

#include "policy-compiler/parse/yaml.h"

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
