// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/yaml.h"

#include "policy-compiler/base/unicode.h"

#include <string.h>
#include <yaml.h>

#define LEAST_WEIGHT 64

struct anchor {
	char *name;
	const struct pd_yaml *node;
};

struct reader {
	const struct pd_source *source;
	struct pd_diagnostics *diagnostics;
	size_t aliased;
	/* Of the current document. Its root is the first node. */
	VEC(struct pd_yaml *) nodes;
	VEC(struct anchor) anchors;
	struct pd_yaml *open[PD_MAX_NESTING];
	size_t depth;
};

static struct pd_position position_of(const struct reader *reader, yaml_mark_t mark)
{
	return (struct pd_position){reader->source, mark.line + 1, mark.column + 1};
}

static void forget_document(struct reader *reader)
{
	vec_each(node, &reader->nodes) {
		free((*node)->text);
		vec_free(&(*node)->children);
		free(*node);
	}
	vec_each(anchor, &reader->anchors)
		free(anchor->name);
	vec_free(&reader->nodes);
	vec_free(&reader->anchors);
}

/* libyaml gives no line for bad bytes, takes some characters for line ends, and is slow on many %TAGs. */
static int check_characters(const struct reader *reader, size_t length)
{
	const char *text = reader->source->text;
	struct pd_position at = {reader->source, 1, 1};

	for (size_t i = 0, size; i < length; i += size) {
		uint32_t c = 0;

		size = pd_utf8_decode(text + i, length - i, &c);
		if (!size)
			return pd_error_with(reader->diagnostics, at,
			                     "save the file as UTF-8; in a path, write such a byte as \\xNN",
			                     "the byte 0x%02x is not valid UTF-8", (unsigned char)text[i]);
		if (!c)
			return pd_error_with(
			        reader->diagnostics, at, "save the file as UTF-8; it may be UTF-32",
			        "the control character U+0000 cannot be part of a boundary file");
		if ((c < ' ' && c != '\n' && c != '\t') || (c >= 0x7f && c < 0xa0) || c == 0x2028 ||
		    c == 0x2029 || c == 0xfffe || c == 0xffff)
			return pd_error_with(
			        reader->diagnostics, at, "delete it; in a path, write its bytes as \\xNN",
			        "the control character U+%04X cannot be part of a boundary file", c);
		if (at.column == 1 && !strncmp(text + i, "%TAG", 4))
			return pd_error(reader->diagnostics, at,
			                "YAML tags have no meaning in a boundary file");
		if (at.line > PD_MAX_SOURCE_LINE)
			return pd_error(reader->diagnostics, at, "the file has more than %u lines",
			                PD_MAX_SOURCE_LINE);
		at.line += c == '\n';
		at.column = c == '\n' ? 1 : at.column + 1;
	}
	if (reader->source->decoding_error)
		return pd_error_with(
		        reader->diagnostics, at, "save the file as UTF-8", "%s",
		        reader->source->decoding_error == -EILSEQ
		                ? "the file starts as UTF-16, but is not valid UTF-16 from here"
		                : "the file is UTF-16, and this host's C library has no converter for it");
	return 0;
}

static const char *line_start(const char *text, size_t line)
{
	for (; line && strchr(text, '\n'); line--)
		text = strchr(text, '\n') + 1;
	return text;
}

static int report_syntax(const struct reader *reader, const yaml_parser_t *parser)
{
	const char *text = reader->source->text, *start = line_start(text, parser->problem_mark.line);
	const char *odd_space = strstr(text, "\xc2\xa0");
	AUTO_FREE char *line = pd_strndup(start, strcspn(start, "\n"));
	const char *problem = parser->problem ? parser->problem : "it cannot be read";
	struct pd_position at = position_of(reader, parser->problem_mark);
	const char *hint = "check the indentation, and that each key is followed by a colon and a space";

	if (strchr(line, '\t'))
		hint = "YAML takes no tab here: indent and separate with spaces";
	else if (odd_space && odd_space < start + strlen(line))
		hint = "there is a no-break space (U+00A0) on this line or above it: replace it with a plain one";
	else if (!strncmp(line, "```", 3))
		hint = "delete the Markdown fence that was copied along with the boundary";
	else if (strstr(problem, "escape") || strstr(problem, "hexdecimal"))
		hint = "use single quotes, in which a backslash is an ordinary character";
	else if (strstr(problem, "end of stream") || strstr(problem, "document indicator"))
		hint = "a quote is never closed";
	else if (strpbrk(line, "[]{}*&@%`") || strstr(line, "::"))
		hint = "YAML needs quotes round a value that starts with * @ [ or {, that has a colon before a space, "
		       "or that has { } [ ] , or : inside [...]: write '/etc/{a,b}', '*.service', 'tcp ::1'";
	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		return pd_error_with(reader->diagnostics, at, hint,
		                     "not valid YAML: %s, %s that starts on line %zu", problem,
		                     parser->context, parser->context_mark.line + 1);
	return pd_error_with(reader->diagnostics, at, hint, "not valid YAML: %s", problem);
}

static void attach(struct reader *reader, const struct pd_yaml *node)
{
	if (reader->depth)
		vec_push(&reader->open[reader->depth - 1]->children, node);
}

static int add_node(struct reader *reader, const yaml_event_t *event, const yaml_char_t *anchor,
                    const yaml_char_t *tag, struct pd_yaml **added)
{
	struct pd_position at = position_of(reader, event->start_mark);
	struct pd_yaml *node;

	if (tag && strcmp((const char *)tag, YAML_STR_TAG) != 0)
		return pd_error_with(reader->diagnostics, at, "to take something out, use 'deny' or 'except'",
		                     "'!' starts a YAML tag, which has no meaning in a boundary file");
	if (reader->nodes.count == PD_MAX_VALUES)
		return pd_error(reader->diagnostics, at, "the document has more than %u values",
		                PD_MAX_VALUES);
	if (anchor && reader->anchors.count == PD_MAX_ANCHORS)
		return pd_error(reader->diagnostics, at, "the document has more than %u anchors",
		                PD_MAX_ANCHORS);
	node = pd_alloc(1, sizeof(*node));
	node->at = at;
	vec_push(&reader->nodes, node);
	if (anchor)
		vec_push(&reader->anchors, (struct anchor){pd_strdup((const char *)anchor), node});
	attach(reader, node);
	*added = node;
	return 0;
}

static int add_scalar(struct reader *reader, const yaml_event_t *event)
{
	const char *text = (const char *)event->data.scalar.value;
	size_t length = event->data.scalar.length;
	struct pd_yaml *node;

	if (add_node(reader, event, event->data.scalar.anchor, event->data.scalar.tag, &node))
		return -EINVAL;
	if (length > PD_MAX_VALUE_SIZE)
		return pd_error(reader->diagnostics, node->at, "this value is longer than %u bytes",
		                PD_MAX_VALUE_SIZE);
	if (strlen(text) != length)
		return pd_error(reader->diagnostics, node->at, "this value holds a NUL character");
	node->weight = LEAST_WEIGHT + length;
	if (event->data.scalar.plain_implicit && (!length || !strcmp(text, "~") || !strcasecmp(text, "null")))
		return 0;
	text += strspn(text, " \t\n");
	for (length = strlen(text); length && strchr(" \t\n", text[length - 1]);)
		length--;
	node->type = PD_YAML_TEXT;
	node->text = pd_strndup(text, length);
	return 0;
}

static int add_alias(struct reader *reader, const yaml_event_t *event)
{
	const char *name = (const char *)event->data.alias.anchor;
	struct pd_position at = position_of(reader, event->start_mark);
	const struct pd_yaml *node = NULL;

	vec_each(anchor, &reader->anchors)
		if (!strcmp(anchor->name, name))
			node = anchor->node;
	if (!node)
		return pd_error_with(reader->diagnostics, at,
		                     "YAML needs quotes round a glob that starts with *",
		                     "'*%.80s' is read as an alias, and there is no such anchor", name);
	if (!node->weight)
		return pd_error(reader->diagnostics, at, "the alias '*%.80s' is inside its own anchor", name);
	reader->aliased += node->weight;
	if (reader->aliased > PD_MAX_ALIASED_BYTES)
		return pd_error_with(reader->diagnostics, at, "share rules through 'include' instead",
		                     "aliases expand to more than %u MiB", PD_MAX_ALIASED_BYTES >> 20);
	attach(reader, node);
	return 0;
}

static int open_node(struct reader *reader, const yaml_event_t *event, enum pd_yaml_type type,
                     const yaml_char_t *anchor, const yaml_char_t *tag)
{
	struct pd_yaml *node;

	if (add_node(reader, event, anchor, tag, &node))
		return -EINVAL;
	if (reader->depth == PD_MAX_NESTING)
		return pd_error(reader->diagnostics, node->at, "nested more than %u levels deep",
		                PD_MAX_NESTING);
	node->type = type;
	reader->open[reader->depth++] = node;
	return 0;
}

static void close_node(struct reader *reader)
{
	struct pd_yaml *node = reader->depth ? reader->open[--reader->depth] : NULL;

	if (!node)
		return;
	node->weight = LEAST_WEIGHT;
	vec_each(child, &node->children)
		node->weight += (*child)->weight;
}

static int take_event(struct reader *reader, const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return add_scalar(reader, event);
	case YAML_ALIAS_EVENT:
		return add_alias(reader, event);
	case YAML_SEQUENCE_START_EVENT:
		return open_node(reader, event, PD_YAML_LIST, event->data.sequence_start.anchor,
		                 event->data.sequence_start.tag);
	case YAML_MAPPING_START_EVENT:
		return open_node(reader, event, PD_YAML_MAPPING, event->data.mapping_start.anchor,
		                 event->data.mapping_start.tag);
	case YAML_SEQUENCE_END_EVENT:
	case YAML_MAPPING_END_EVENT:
		close_node(reader);
		return 0;
	default:
		return 0;
	}
}

int pd_yaml_read(const struct pd_source *source, size_t length, struct pd_diagnostics *diagnostics,
                 int (*take)(void *context, const struct pd_yaml *root), void *context)
{
	CLEANUP(forget_document) struct reader reader = {.source = source, .diagnostics = diagnostics};
	CLEANUP(yaml_parser_delete) yaml_parser_t parser = {0};
	int result = 0;

	if (check_characters(&reader, length))
		return -EINVAL;
	if (!yaml_parser_initialize(&parser))
		return pd_error(diagnostics, ((struct pd_position){source, 0, 0}), "out of memory");
	yaml_parser_set_input_string(&parser, (const unsigned char *)source->text, length);
	while (!pd_diagnostics_full(diagnostics)) {
		CLEANUP(yaml_event_delete) yaml_event_t event = {0};

		if (!yaml_parser_parse(&parser, &event))
			return report_syntax(&reader, &parser);
		if (take_event(&reader, &event))
			return -EINVAL;
		if (event.type == YAML_STREAM_END_EVENT)
			return result;
		if (event.type != YAML_DOCUMENT_END_EVENT)
			continue;
		if (reader.nodes.count && reader.nodes.items[0]->type != PD_YAML_NULL &&
		    take(context, reader.nodes.items[0]))
			result = -EINVAL;
		forget_document(&reader);
	}
	return -EINVAL;
}
