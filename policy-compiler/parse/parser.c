// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/parser.h"

#include "policy-compiler/base/unicode.h"

#include <string.h>

void *pd_keep(struct pd_parser *parser, void *allocation)
{
	vec_push(&parser->kept, allocation);
	return allocation;
}

const char *pd_keep_copy(struct pd_parser *parser, const char *text)
{
	return pd_keep(parser, pd_strdup(text));
}

void pd_note_add(struct pd_parser *parser, struct pd_rule_set *set, enum pd_note_type type, char *text)
{
	vec_push(&set->notes, (struct pd_note){type, pd_keep(parser, text)});
}

const struct pd_source *pd_source_new(struct pd_parser *parser, const char *name, const char *bytes,
                                      size_t *length)
{
	struct pd_source *source = pd_keep(parser, pd_alloc(1, sizeof(*source)));
	struct pd_text text = {0};

	source->decoding_error = pd_text_add_saved(&text, bytes, *length);
	*length = text.count;
	source->name = pd_keep(parser, pd_strdup(name));
	source->text = pd_keep(parser, pd_text_take(&text));
	return source;
}

int pd_source_read(struct pd_parser *parser, const char *path, struct pd_position at,
                   const struct pd_source **source, size_t *length)
{
	AUTO_TEXT struct pd_text content = {0};
	const struct pd_source unread = {.name = (char *)path};
	int result = parser->host->read_file(parser->host, path, PD_MAX_FILE_SIZE, &content);

	if (result == -EISDIR)
		return result;
	if (result == -EFBIG)
		return pd_error_with(parser->diagnostics, ((struct pd_position){&unread, 1, 1}), "split it",
		                     "the file is larger than %u MiB", PD_MAX_FILE_SIZE >> 20);
	if (result)
		return pd_error(parser->diagnostics, at, "cannot read %s: %s", path, strerror(-result));
	*length = content.count;
	*source = pd_source_new(parser, path, content.items, length);
	return 0;
}

void pd_rule_note_add(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                      struct pd_rule_note note)
{
	const struct pd_source *source = rule->at.source;

	if (source->shipped)
		return;
	if (source != set->noted_source) {
		char *path = NULL;

		if (source != parser->amendments)
			parser->host->locate(parser->host, source->name, &path);
		pd_note_add(parser, set, PD_NOTE_RULES_FILE, path ?: pd_strdup(source->name));
		set->noted_source = source;
	}
	note.effect = rule->effect;
	note.verb = rule->verb;
	note.line = rule->at.line;
	pd_note_add(parser, set, PD_NOTE_RULE, pd_rule_note_format(&note));
	rule->note = set->notes.items[set->notes.count - 1].text;
}

struct pd_boundary *pd_parser_find(const struct pd_parser *parser, const char *name)
{
	vec_each(boundary, parser->boundaries)
		if (!strcmp((*boundary)->model.name, name))
			return *boundary;
	return NULL;
}

struct pd_boundary *pd_parser_claim_name(struct pd_parser *parser, const char *name)
{
	uint32_t known = pd_interned_count(&parser->names);

	return pd_intern_bytes(&parser->names, name, strlen(name)) < known ? pd_parser_find(parser, name)
	                                                                   : NULL;
}
