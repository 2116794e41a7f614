// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/yaml_shapes.h"

#include "policy-compiler/language/words.h"

#include <string.h>

static int report_unknown_key(struct pd_diagnostics *diagnostics, const struct pd_yaml *key, const char *what,
                              const char *const *keys, size_t count)
{
	pd_diagnose(diagnostics, PD_SEVERITY_ERROR, key->at, "unknown key '%.80s' in %s", key->text, what);
	if (key->text[0] == '/')
		pd_suggest(diagnostics, "put several values in a list: [/a, /b]");
	else if (strchr(key->text, ':'))
		pd_suggest(diagnostics, "a key needs a plain space after its colon");
	else
		pd_suggest_word(diagnostics, key->text, keys, count);
	return -EINVAL;
}

int pd_yaml_fields(struct pd_diagnostics *diagnostics, const struct pd_yaml *node, const char *what,
                   const char *const *keys, size_t count, const struct pd_yaml **values)
{
	const char *const *example = keys;
	int result = 0;

	for (size_t i = 0; i < count; i++)
		values[i] = NULL;
	if (!node || node->type == PD_YAML_NULL)
		return 0;
	if (node->type != PD_YAML_MAPPING) {
		while (!*example)
			example++;
		pd_diagnose(diagnostics, PD_SEVERITY_ERROR, node->at, "%s must be a mapping, not %s", what,
		            node->type == PD_YAML_LIST ? "a list" : "text");
		pd_suggest(diagnostics,
		           "write keys such as '%s: ...', with a space after the colon and no dash before",
		           *example);
		return -EINVAL;
	}
	for (size_t i = 0; i < node->children.count && !pd_diagnostics_full(diagnostics); i += 2) {
		const struct pd_yaml *key = node->children.items[i];
		int index = key->text ? pd_word_find(key->text, keys, count) : -1;

		if (!key->text)
			result = pd_error(diagnostics, key->at, "a key in %s must be a word", what);
		else if (index < 0)
			result = report_unknown_key(diagnostics, key, what, keys, count);
		else if (values[index])
			result = pd_error_with(diagnostics, key->at, "merge the two, with a list if need be",
			                       "duplicate key '%s' in %s", keys[index], what);
		else
			values[index] = node->children.items[i + 1];
	}
	return result;
}

const struct pd_yaml *pd_yaml_find(const struct pd_yaml *node, const char *key)
{
	for (size_t i = 0; node->type == PD_YAML_MAPPING && i < node->children.count; i += 2)
		if (node->children.items[i]->text && !strcasecmp(node->children.items[i]->text, key))
			return node->children.items[i + 1];
	return NULL;
}

const char *pd_yaml_text(struct pd_diagnostics *diagnostics, const struct pd_yaml *node, const char *what)
{
	if (node->text && node->text[0])
		return node->text;
	if (node->type == PD_YAML_MAPPING) {
		pd_diagnose(diagnostics, PD_SEVERITY_ERROR, node->at,
		            "%s must be text, but YAML reads a mapping here", what);
		pd_suggest(diagnostics,
		           "YAML needs quotes round a value that starts with { or has a colon before a "
		           "space: 'tcp fd00:: 443'");
	} else if (node->type == PD_YAML_LIST) {
		pd_diagnose(diagnostics, PD_SEVERITY_ERROR, node->at,
		            "%s must be text, but YAML reads a list here", what);
		pd_suggest(diagnostics, "YAML needs quotes round a value that starts with [");
	} else {
		pd_diagnose(diagnostics, PD_SEVERITY_ERROR, node->at, "%s is empty", what);
		pd_suggest(diagnostics, "give it a value, or delete the line");
	}
	return NULL;
}

int pd_yaml_choice(struct pd_diagnostics *diagnostics, const struct pd_yaml *node, const char *what,
                   const char *const *words, size_t count)
{
	const char *text = pd_yaml_text(diagnostics, node, what);
	int index = text ? pd_word_find(text, words, count) : -1;

	if (text && index < 0) {
		pd_diagnose(diagnostics, PD_SEVERITY_ERROR, node->at, "%s cannot be '%.80s'", what, text);
		pd_suggest_word(diagnostics, text, words, count);
	}
	return index < 0 ? -EINVAL : index;
}
