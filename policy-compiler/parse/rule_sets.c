// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/rule_sets.h"

#include "policy-compiler/language/words.h"
#include "policy-compiler/parse/rules.h"
#include "policy-compiler/parse/shipped.h"
#include "policy-compiler/parse/yaml_shapes.h"

#include <string.h>

#define SHIPPED_SETS "rule-sets/"
#define SUFFIX ".yaml"

/* One file that must hold exactly one rule set. */
struct reading {
	struct pd_parser *parser;
	struct pd_rule_set *set;
	unsigned documents;
};

int pd_language_version_parse(struct pd_diagnostics *diagnostics, const struct pd_yaml *root,
                              const struct pd_yaml *node, unsigned *version)
{
	static const char *const spellings[] = {"1", "1.0", "2", "2.0"};
	int found;

	if (!node)
		return pd_error_with(diagnostics, root->at, "start with 'version: 2'",
		                     "'version' is missing");
	if (!pd_yaml_text(diagnostics, node, "'version'"))
		return -EINVAL;
	found = pd_word_find(node->text, spellings, ARRAY_SIZE(spellings));
	if (found < 0)
		return pd_error_with(diagnostics, node->at, "this paddock knows only versions 1 and 2",
		                     "unsupported version '%.80s'", node->text);
	*version = 1 + found / 2;
	return 0;
}

static int take_document(void *context, const struct pd_yaml *root)
{
	static const char *const keys[] = {PD_RULE_SET_KEY_NAMES};
	const struct pd_yaml *fields[PD_RULE_SET_KEYS];
	struct reading *reading = context;
	struct pd_diagnostics *diagnostics = reading->parser->diagnostics;

	if (reading->documents++)
		return pd_error(diagnostics, root->at, "an included file holds only one document");
	if (pd_yaml_find(root, "boundary"))
		return pd_error_with(diagnostics, root->at,
		                     "move the shared rules to a file with no 'boundary' key",
		                     "this file is a boundary, and only a rule set can be included");
	return pd_yaml_fields(diagnostics, root, "a rule set", keys, PD_RULE_SET_KEYS, fields)
	               ?: pd_language_version_parse(diagnostics, root, fields[PD_KEY_VERSION], &(unsigned){0})
	               ?: pd_rule_set_parse(reading->parser, reading->set, fields);
}

/* The set is returned even after errors, so that they are reported once. */
static struct pd_rule_set *read_set(struct pd_parser *parser, const char *path,
                                    const struct pd_source *source, size_t length)
{
	struct pd_rule_set *set = pd_keep(parser, pd_alloc(1, sizeof(*set)));
	struct reading reading = {parser, set, 0};

	*set = (struct pd_rule_set){.path = pd_keep_copy(parser, path), .source = source, .being_read = true};
	vec_push(&parser->sets, set);
	parser->include_depth++;
	if (!pd_yaml_read(source, length, parser->diagnostics, take_document, &reading) && !reading.documents)
		(void)pd_error_with(parser->diagnostics, ((struct pd_position){source, 1, 1}),
		                    "a rule set needs at least 'version: 2'", "the included file is empty");
	parser->include_depth--;
	set->being_read = false;
	return set;
}

static struct pd_rule_set *find_set(const struct pd_parser *parser, const char *path)
{
	vec_each(set, &parser->sets)
		if (!strcmp((*set)->path, path))
			return *set;
	return NULL;
}

static struct pd_rule_set *shipped_set(struct pd_parser *parser, const char *name)
{
	for (const struct pd_shipped_file *file = pd_shipped_files; file->name; file++) {
		struct pd_source *source;

		if (strcasecmp(file->name, name) != 0)
			continue;
		if (find_set(parser, file->name))
			return find_set(parser, file->name);
		source = pd_keep(parser, pd_alloc(1, sizeof(*source)));
		*source = (struct pd_source){(char *)file->name, (char *)file->text, .shipped = true,
		                             .common = !strcmp(file->name, SHIPPED_SETS "base" SUFFIX)};
		return read_set(parser, file->name, source, strlen(file->text));
	}
	return NULL;
}

static struct pd_rule_set *include_shipped(struct pd_parser *parser, const struct pd_yaml *item)
{
	AUTO_FREE char *name = pd_format(SHIPPED_SETS "%s" SUFFIX, item->text);
	struct pd_rule_set *set = shipped_set(parser, name);
	AUTO_STRINGS struct pd_strings names = {0};

	if (set)
		return set;
	for (const struct pd_shipped_file *file = pd_shipped_files; file->name; file++)
		if (!strncmp(file->name, SHIPPED_SETS, strlen(SHIPPED_SETS)))
			vec_push(&names, pd_strndup(file->name + strlen(SHIPPED_SETS),
			                            strlen(file->name) - strlen(SHIPPED_SETS SUFFIX)));
	pd_diagnose(parser->diagnostics, PD_SEVERITY_ERROR, item->at,
	            "no rule set is called '%.80s', and a file's name needs a slash or a dot", item->text);
	pd_suggest_word(parser->diagnostics, item->text, (const char *const *)names.items, names.count);
	return NULL;
}

static struct pd_rule_set *include_file(struct pd_parser *parser, const struct pd_yaml *item)
{
	const char *from = item->at.source->name, *slash = strrchr(from, '/');
	int directory = slash && item->text[0] != '/' ? (int)(slash - from) + 1 : 0;
	AUTO_FREE char *path =
	        pd_format("%.*s%s", directory, from, item->text + (strncmp(item->text, "./", 2) ? 0 : 2));
	AUTO_FREE char *absolute = NULL;
	const struct pd_source *source;
	size_t length;
	int result = parser->host->locate(parser->host, path, &absolute);

	if (!result && find_set(parser, absolute))
		return find_set(parser, absolute);
	if (parser->include_depth == PD_MAX_INCLUDE_DEPTH) {
		(void)pd_error(parser->diagnostics, item->at, "includes are nested more than %u deep",
		               PD_MAX_INCLUDE_DEPTH);
		return NULL;
	}
	result = pd_source_read(parser, path, item->at, &source, &length);
	if (result == -EISDIR)
		(void)pd_error_with(parser->diagnostics, item->at, "include its files one by one",
		                    "%s is a directory", path);
	return result ? NULL : read_set(parser, absolute ? absolute : path, source, length);
}

static int include(struct pd_parser *parser, struct pd_rule_set *set, const struct pd_yaml *item)
{
	struct pd_rule_set *included;

	if (!pd_yaml_text(parser->diagnostics, item, "an include"))
		return -EINVAL;
	if (parser->options.resource && strpbrk(item->text, "/."))
		return pd_error_with(parser->diagnostics, item->at, "write its rules out here",
		                     "a resource can include only the shipped rule sets, and no file");
	included = strpbrk(item->text, "/.") ? include_file(parser, item) : include_shipped(parser, item);
	if (!included)
		return -EINVAL;
	if (included->being_read)
		return pd_error_with(parser->diagnostics, item->at, "remove one include of the cycle",
		                     "include cycle: %s includes itself", included->source->name);
	vec_push(&set->includes, included);
	if (!item->at.source->shipped)
		pd_note_add(parser, set, PD_NOTE_STATEMENT, pd_format("include %s", item->text));
	return 0;
}

int pd_rule_set_parse(struct pd_parser *parser, struct pd_rule_set *set, const struct pd_yaml *const *fields)
{
	int result = 0;

	for (size_t i = 0; i < pd_yaml_count(fields[PD_KEY_INCLUDE]) && !pd_parser_stopped(parser); i++)
		result = include(parser, set, pd_yaml_item(fields[PD_KEY_INCLUDE], i)) ?: result;
	result = pd_rules_parse(parser, set, fields[PD_KEY_ALLOW], PD_ALLOW, 0) ?: result;
	result = pd_rules_parse(parser, set, fields[PD_KEY_DENY], PD_DENY, 0) ?: result;
	result = pd_rules_parse(parser, set, fields[PD_KEY_AUDIT], PD_AUDIT, 0) ?: result;
	return pd_rules_parse(parser, set, fields[PD_KEY_QUIET], PD_QUIET, 0) ?: result;
}

void pd_rule_set_free(struct pd_rule_set *set)
{
	vec_free(&set->rules);
	vec_free(&set->notes);
	vec_free(&set->widenings);
	vec_free(&set->includes);
}
