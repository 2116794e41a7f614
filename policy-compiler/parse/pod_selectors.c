// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/pod_selectors.h"

#include "policy-compiler/language/path_syntax.h"
#include "policy-compiler/language/pod_selector.h"
#include "policy-compiler/parse/yaml_shapes.h"

#include <string.h>

#define WILDCARDS "*?[]!"

enum {
	KEY_NAMESPACE,
	KEY_LABELS,
	KEYS
};

static int add_globs(struct pd_parser *parser, const struct pd_yaml *node, const char *what,
                     const char *characters, struct pd_text *selector)
{
	const struct pd_error_place place = {parser->diagnostics, node->at};
	AUTO_STRINGS struct pd_strings globs = {0};

	if (!pd_yaml_text(parser->diagnostics, node, what) ||
	    pd_braces_expand(node->text, &parser->brace_budget, &globs, &place))
		return -EINVAL;
	vec_each(glob, &globs) {
		if ((*glob)[strspn(*glob, characters)])
			return pd_wrong(&place, "for either of two, write '{a,b}'",
			                "in Kubernetes, %s cannot be '%.80s'", what, *glob);
		if (**glob && pd_name_check(*glob, strlen(*glob), &place))
			return -EINVAL;
		pd_text_printf(selector, "%s%s", glob == globs.items ? "" : ",", *glob);
	}
	return 0;
}

static int add_labels(struct pd_parser *parser, const struct pd_yaml *node, struct pd_text *selector)
{
	if (node->type != PD_YAML_MAPPING)
		return pd_error_with(parser->diagnostics, node->at, "write 'labels: {app: web}'",
		                     "'labels' must be a mapping from keys to values");
	for (size_t i = 0; i < node->children.count; i += 2) {
		const struct pd_yaml *key = node->children.items[i];
		AUTO_FREE char *term = NULL;

		if (!pd_yaml_text(parser->diagnostics, key, "a label's key"))
			return -EINVAL;
		if (key->text[strspn(key->text, PD_LABEL_KEY_CHARACTERS)])
			return pd_error_with(parser->diagnostics, key->at, "only a value can be a glob",
			                     "in Kubernetes, a label's key cannot be '%.80s'", key->text);
		term = pd_format(" %s=", key->text);
		if (strstr(selector->items, term))
			return pd_error_with(parser->diagnostics, key->at, "for either of two, write '{a,b}'",
			                     "duplicate label '%.80s'", key->text);
		pd_text_add(selector, term, strlen(term));
		if (add_globs(parser, node->children.items[i + 1], "a label's value",
		              PD_LABEL_CHARACTERS WILDCARDS, selector))
			return -EINVAL;
	}
	return 0;
}

static int add_namespace(struct pd_parser *parser, const struct pd_yaml *node, struct pd_text *selector)
{
	const char *tenant = parser->options.tenant;

	if (!node) {
		pd_text_printf(selector, "%s", tenant ?: "*");
		return 0;
	}
	if (add_globs(parser, node, "a namespace", PD_NAMESPACE_CHARACTERS WILDCARDS, selector))
		return -EINVAL;
	if (tenant && strcmp(node->text, tenant) != 0)
		return pd_error_with(parser->diagnostics, node->at, "delete 'namespace'",
		                     "a Boundary selects only in its own namespace, %s", tenant);
	return 0;
}

static int parse_mapping(struct pd_parser *parser, const struct pd_yaml *item, bool except,
                         struct pd_text *selector)
{
	static const char *const keys[KEYS] = {"namespace", "labels"};
	const struct pd_yaml *fields[KEYS];

	if (item->type != PD_YAML_MAPPING)
		return pd_error_with(parser->diagnostics, item->at,
		                     "write '{namespace: shop, labels: {app: web}}', or '{}' for every pod",
		                     "an item of 'pods' must be a mapping");
	if (pd_yaml_fields(parser->diagnostics, item, "'pods'", keys, KEYS, fields))
		return -EINVAL;
	if (except && (fields[KEY_LABELS] || !fields[KEY_NAMESPACE]))
		return pd_error_with(
		        parser->diagnostics, (fields[KEY_LABELS] ?: item)->at, "write '{namespace: NAME}'",
		        "only a namespace can be excepted, since whoever makes a pod chooses its labels");
	if (add_namespace(parser, fields[KEY_NAMESPACE], selector))
		return -EINVAL;
	return fields[KEY_LABELS] ? add_labels(parser, fields[KEY_LABELS], selector) : 0;
}

char *pd_pod_selector_parse(struct pd_parser *parser, const struct pd_yaml *item, bool except)
{
	AUTO_TEXT struct pd_text selector = {0};

	return parse_mapping(parser, item, except, &selector) ? NULL : pd_text_take(&selector);
}
