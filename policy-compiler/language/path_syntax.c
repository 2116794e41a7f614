// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/path_syntax.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/base/unicode.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#define LEAST_COST 64
#define MAX_PATH_GLOB 16384

/* Steps over one character, an escape or a class: braces and commas mean nothing inside those. */
static const char *step(const char *text)
{
	const char *end = text + 1;

	if (*text == '\\')
		return *end ? end + 1 : end;
	if (*text != '[')
		return end;
	while (*end && !strchr("]/[", *end))
		end += *end == '\\' && end[1] ? 2 : 1;
	return *end == ']' ? end + 1 : text + 1;
}

/* The comma or brace that ends an alternative, or the end of the text. */
static const char *alternative_end(const char *text)
{
	for (unsigned depth = 0; *text; text = step(text)) {
		if (!depth && (*text == ',' || *text == '}'))
			break;
		depth += (*text == '{') - (*text == '}');
	}
	return text;
}

static int check_braces(const char *text, const struct pd_error_place *place)
{
	unsigned depth = 0, pairs = 0;

	for (; *text; text = step(text)) {
		if (*text == '}' && !depth--)
			return pd_wrong(place, "write \\} for the character itself", "'}' closes no brace");
		if (*text != '{')
			continue;
		depth++;
		if (++pairs > PD_MAX_BRACES)
			return pd_wrong(place, "split the rule", "more than %u pairs of braces",
			                PD_MAX_BRACES);
		if (*alternative_end(text + 1) == '}')
			return pd_wrong(
			        place,
			        "write {a,b} for a choice, [0-9] for a range, \\{ and \\} for the characters",
			        "these braces hold no comma");
	}
	return depth ? pd_wrong(place, "write \\{ for the character itself", "'{' is never closed") : 0;
}

static int expand(const char *text, size_t *budget, struct pd_strings *spellings,
                  const struct pd_error_place *place)
{
	const char *open = text, *close;

	while (*open && *open != '{')
		open = step(open);
	if (!*open) {
		if (spellings->count == PD_MAX_EXPANSION)
			return pd_wrong(place, "split the rule, or use * or [a-z]",
			                "braces give more than %u spellings", PD_MAX_EXPANSION);
		vec_push(spellings, pd_strdup(text));
		return 0;
	}
	for (close = alternative_end(open + 1); *close == ',';)
		close = alternative_end(close + 1);
	/* Joining alternatives can make a class that hides a brace. */
	if (!*close)
		return pd_wrong(place, "write \\[ for the character itself", "a class runs across braces");
	for (const char *start = open + 1, *end; start <= close; start = end + 1) {
		AUTO_FREE char *chosen = NULL;
		size_t cost;

		end = alternative_end(start);
		chosen = pd_format("%.*s%.*s%s", (int)(open - text), text, (int)(end - start), start,
		                   close + 1);
		cost = LEAST_COST + strlen(chosen);
		if (cost > *budget)
			return pd_wrong(place, "use * or [a-z] in place of long choices",
			                "the policy's braces expand to more than %u MiB",
			                PD_BRACE_BUDGET >> 20);
		*budget -= cost;
		if (expand(chosen, budget, spellings, place))
			return -EINVAL;
	}
	return 0;
}

int pd_braces_expand(const char *text, size_t *budget, struct pd_strings *spellings,
                     const struct pd_error_place *place)
{
	return check_braces(text, place) ?: expand(text, budget, spellings, place);
}

int pd_path_check_written(const char *text, const struct pd_error_place *place)
{
	const char *end = text + strlen(text);
	unsigned depth = 0;

	for (const char *here = text; *here; here = step(here)) {
		uint32_t character = 'a';

		depth += (*here == '{') - (*here == '}');
		if (here[1] == '/' && (*here == ' ' || (*here == ',' && !depth)))
			return pd_wrong(
			        place, "make a list, [/a, /b]; if the name does end so, write \\x20 or \\x2c",
			        "'%.200s' would be one path, but looks like several", text);
		if (depth && *here == ',' && here[1] == ' ')
			return pd_wrong(place, "delete it, or write \\x20 if the name starts with one",
			                "the space after this comma would be part of a name");
		if (*here == '/' && here[1] == '$' && (isupper((unsigned char)here[2]) || here[2] == '{'))
			return pd_wrong(
			        place,
			        "only $WORKDIR is, at the start of a path; write \\$ for the character",
			        "variables are not expanded");
		if (pd_utf8_decode(here, end - here, &character) && pd_is_invisible(character))
			return pd_wrong(place, "delete it, or write its bytes as \\xNN if the name has it",
			                "'%.200s' holds the invisible character U+%04X", text, character);
	}
	return 0;
}

int pd_name_check(const char *name, size_t length, const struct pd_error_place *place)
{
	struct pd_tokens tokens = {0};
	struct pd_glob_error error;
	int result = pd_glob_tokenize(name, length, &tokens, &error);

	vec_free(&tokens);
	if (result)
		return pd_wrong(place, "a backslash makes the next character stand for itself",
		                "in '%.*s': %s", (int)(length < 200 ? length : 200), name, error.message);
	return 0;
}

static int check_path_name(const char *name, size_t length, const struct pd_error_place *place)
{
	AUTO_TEXT struct pd_text literal = {0};

	if (strcspn(name, "/*?[\\") >= length) {
		pd_text_add(&literal, name, length);
	} else {
		if (pd_name_is_tree(name, length))
			return 0;
		for (const char *here = name; here + 1 < name + length; here = step(here))
			if (here[0] == '*' && here[1] == '*')
				return pd_wrong(place, "write /**/*.log for any depth, or * within one name",
				                "** must be a whole name");
		if (pd_name_check(name, length, place))
			return -EINVAL;
		if (!pd_glob_literal(name, length, &literal))
			return 0;
	}
	if (!strcmp(literal.items, ".") || !strcmp(literal.items, ".."))
		return pd_wrong(place, "write the path that it leads to", "'%s' cannot be part of a path",
		                literal.items);
	if (strcspn(literal.items, "/") != literal.count)
		return pd_wrong(place, "no file has such a name", "a name cannot hold a slash or a NUL");
	if (literal.count > NAME_MAX)
		return pd_wrong(place, "no file has such a name", "a name is longer than %u bytes", NAME_MAX);
	return 0;
}

static const char *advice_for_relative(const char *glob)
{
	if (glob[0] == '~' || glob[0] == '$')
		return "write it out: ~ and variables other than $WORKDIR are not expanded";
	if (glob[0] == '*')
		return "start it with /**/ to match at any depth";
	if (!strncmp(glob, "\xe2\x80", 2))
		return "replace the typographic quotes with plain ones";
	return "start it with /";
}

char *pd_path_normalize(const char *glob, const struct pd_error_place *place)
{
	AUTO_TEXT struct pd_text path = {0};
	bool after_tree = false;
	unsigned depth = 0;

	if (glob[0] != '/') {
		(void)pd_wrong(place, advice_for_relative(glob), "'%.200s' is not an absolute path", glob);
		return NULL;
	}
	for (size_t length; *glob; glob += length + 1) {
		bool tree;

		length = pd_name_length(glob);
		tree = pd_name_is_tree(glob + 1, length);
		if (!length || (tree && after_tree))
			continue;
		if (check_path_name(glob + 1, length, place))
			return NULL;
		pd_text_add(&path, glob, length + 1);
		after_tree = tree;
		if (++depth > PD_MAX_DEPTH || path.count > MAX_PATH_GLOB) {
			(void)pd_wrong(place, "cover it with **",
			               "the path has more than %u names or %u bytes", PD_MAX_DEPTH,
			               MAX_PATH_GLOB);
			return NULL;
		}
	}
	return path.count ? pd_text_take(&path) : pd_strdup("/");
}
