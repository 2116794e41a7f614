// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/spec_text.h"

#include "policy-compiler/base/unicode.h"
#include "policy-compiler/parse/yaml.h"

#include <string.h>

#define PLAIN_KEY "abcdefghijklmnopqrstuvwxyz-"
#define INDENT 2

/* JSON's own quoting will not do, since YAML takes some characters that it leaves alone for line breaks. */
static void add_quoted(struct pd_text *text, const char *bytes, size_t length)
{
	pd_text_add(text, "\"", 1);
	for (size_t at = 0, size; at < length; at += size) {
		uint32_t character;

		size = pd_utf8_decode(bytes + at, length - at, &character);
		if (!size) {
			size = 1;
			character = 0xfffd;
		}
		if (character < ' ' || character > '~')
			pd_text_printf(text, "\\U%08x", character);
		else
			pd_text_printf(text, "%s%c", strchr("\"\\", (int)character) ? "\\" : "", character);
	}
	pd_text_add(text, "\"", 1);
}

static void end_line(struct pd_spec_text *written, const char *place)
{
	pd_text_add(&written->text, "\n", 1);
	vec_push(&written->places, pd_strdup(place));
}

static void add_value(struct pd_spec_text *written, struct json_object *value, const char *place, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): add_value() bounds the depth */
static void add_members(struct pd_spec_text *written, struct json_object *object, const char *place,
                        int depth)
{
	json_object_object_foreach(object, key, member) {
		AUTO_FREE char *inner = pd_format("%s.%.80s", place, key);

		if (!depth && !strcmp(key, "boundary"))
			continue;
		pd_text_printf(&written->text, "%*s", INDENT * depth, "");
		if (*key && *key != '-' && !key[strspn(key, PLAIN_KEY)])
			pd_text_printf(&written->text, "%s", key);
		else
			add_quoted(&written->text, key, strlen(key));
		pd_text_add(&written->text, ":", 1);
		add_value(written, member, inner, depth + 1);
	}
}

/* It goes on from the key or the dash before it. */
/* NOLINTNEXTLINE(misc-no-recursion): one level past what the parser takes is enough for it to refuse */
static void add_value(struct pd_spec_text *written, struct json_object *value, const char *place, int depth)
{
	enum json_type type = depth > PD_MAX_NESTING + 1 ? json_type_null : json_object_get_type(value);
	size_t items = type == json_type_array ? json_object_array_length(value) : 0;
	bool has_members = type == json_type_object && json_object_object_length(value);

	if (!items && !has_members)
		pd_text_add(&written->text, " ", 1);
	if (type == json_type_string)
		add_quoted(&written->text, json_object_get_string(value), json_object_get_string_len(value));
	else if (!items && !has_members && type != json_type_null)
		pd_text_printf(&written->text, "%s",
		               json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));
	end_line(written, place);
	if (has_members)
		add_members(written, value, place, depth);
	for (size_t i = 0; i < items; i++) {
		AUTO_FREE char *inner = pd_format("%s[%zu]", place, i);

		pd_text_printf(&written->text, "%*s-", INDENT * depth, "");
		add_value(written, json_object_array_get_idx(value, i), inner, depth + 1);
	}
}

void pd_spec_text_write(struct pd_spec_text *written, const char *name, struct json_object *spec)
{
	pd_text_printf(&written->text, "boundary: %s", name);
	end_line(written, "spec");
	if (!json_object_object_get_ex(spec, "version", NULL)) {
		pd_text_printf(&written->text, "version: %d", PD_NEWEST_VERSION);
		end_line(written, "spec");
	}
	if (json_object_is_type(spec, json_type_object))
		add_members(written, spec, "spec", 0);
}

char *pd_spec_text_first(const struct pd_spec_text *written, const char *file,
                         const struct pd_diagnostics *diagnostics, enum pd_severity severity)
{
	vec_each(found, &diagnostics->list) {
		bool placed = found->file && !strcmp(found->file, file) && found->line &&
		              found->line <= written->places.count;

		if (found->severity == severity)
			return pd_format(
			        "%s: %s%s%s", placed ? written->places.items[found->line - 1] : "spec",
			        found->message, found->suggestion ? "; " : "", found->suggestion ?: "");
	}
	return NULL;
}

void pd_spec_text_free(struct pd_spec_text *written)
{
	pd_text_free(&written->text);
	pd_strings_free(&written->places);
}
