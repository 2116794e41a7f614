// SPDX-License-Identifier: GPL-2.0-only
/* Names come from few letters, so that rules overlap, and in lengths round those at which tables split them.
 */
#include "selftests/reference/reference.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 255
#define PICK(array) ((array)[below(sizeof(array) / sizeof(*(array)))])

static uint64_t state;
static char arena[32 << 20];
static size_t arena_used;

uint64_t first_seed(void)
{
	return strtoull(getenv("SEED") ?: "1", NULL, 10);
}

void seed_random(uint64_t seed)
{
	state = seed;
	arena_used = 0;
}

unsigned below(unsigned limit)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return ((state ^ state >> 29) * 0xbf58476d1ce4e5b9ULL >> 32) % limit;
}

char *joined(const char *format, ...)
{
	char *text = arena + arena_used;
	va_list arguments;

	va_start(arguments, format);
	arena_used += vsnprintf(text, sizeof(arena) - arena_used, format, arguments) + 1;
	va_end(arguments);
	if (arena_used >= sizeof(arena))
		abort();
	return text;
}

static const char *plain_name(void)
{
	static const char *const names[] = {"a",   "b",  "c",   "ab",      "ba",
	                                    "abc", ".a", "a.b", "a.slice", "\xc3\xa9"};
	static const int lengths[] = {7,  8,  9,  15, 16, 23,  24,  31,          32,
	                              33, 63, 64, 65, 96, 224, 254, LONGEST_NAME};
	int length = PICK(lengths);
	char *name;

	if (below(4))
		return PICK(names);
	name = joined("%*s", length, "");
	memset(name, 'a', length);
	if (below(2))
		name[below(2) ? length - 1 : (int)below(length)] = 'b';
	return name;
}

const char *random_name(void)
{
	static const char *const odd[] = {"*", "a?", "[a]", "{a,b}", "a b", "\\", "\xff", "a\nb", "**", "A"};

	return below(12) ? plain_name() : PICK(odd);
}

/* A part of a name's glob. None is empty, and only the first has a star. */
static const char *random_part(bool star, bool hex, const char **example)
{
	static const char *const parts[][2] = {
	        {"*", ""},      {"a", "a"},           {"b", "b"},
	        {"ab", "ab"},   {".b", ".b"},         {"?", "c"},
	        {"?", "\xff"},  {"[a-c]", "b"},       {"[ac]", "c"},
	        {"[!a]", "b"},  {"[!b-z]", "\n"},     {"[a-bx-z]", "y"},
	        {"{a,b}", "b"}, {"\\*", "*"},         {"\\?", "?"},
	        {"\\{", "{"},   {"{a,{b,c}?}", "ca"}, {"a{,b,bc}", "abc"},
	        {"\\x61", "a"}, {"\\xff", "\xff"},
	};
	const size_t count = sizeof(parts) / sizeof(*parts);
	size_t choice = star ? 0 : 1 + below(count - (hex ? 1 : 3));

	*example = star && below(3) ? joined("%.40s", plain_name()) : parts[choice][1];
	return parts[choice][0];
}

const char *random_name_glob(bool hex, const char **example)
{
	const char *glob = "", *part_example;
	bool star = false;

	if (below(2))
		return *example = plain_name();
	/* A wildcard after a long literal start makes a name's pieces and its bytes both count. */
	*example = glob = below(8) ? "" : joined("%.64s", plain_name());
	for (unsigned parts = 1 + below(3); parts--;) {
		star = !star && !below(3);
		glob = joined("%s%s", glob, random_part(star, hex, &part_example));
		*example = joined("%s%s", *example, part_example);
	}
	if (!**example)
		*example = "b";
	return glob;
}

const char *random_path_glob(bool hex, const char **example)
{
	unsigned names = 1 + below(3), tree = below(4 * names + 4);
	const char *glob = "", *name_example;

	*example = "";
	for (unsigned i = 0; i <= names; i++) {
		if (i == tree || (i == names && !below(4))) {
			glob = joined("%s/**", glob);
			for (unsigned more = below(3); more--;)
				*example = joined("%s/%s", *example, random_name());
		}
		if (i == names)
			break;
		if (below(10)) {
			glob = joined("%s/%s", glob, random_name_glob(hex, &name_example));
		} else {
			glob = joined("%s/{a/b,c,b/*}", glob);
			name_example = below(2) ? "a/b" : "b/ab";
		}
		*example = joined("%s/%s", *example, name_example);
	}
	return glob;
}

/* One word may hold another, or overlap it. */
static const char *random_word(void)
{
	return joined("%c%c%s", "abcde"[below(5)], "abcde"[below(5)],
	              below(4) ? joined("%c", "abcde"[below(5)]) : "");
}

const char *random_word_glob(const char **example)
{
	const char *word = random_word(), *before = below(2) ? random_word() : "",
	           *after = below(2) ? random_word() : "";

	switch (below(8)) {
	case 0:
		*example = joined("%s%s%s.b", before, word, after);
		return joined("*%s*.b", word);
	case 1:
		*example = joined("%s.%s", before, word);
		return joined("*.%s", word);
	case 2:
		*example = joined("%s%s", word, after);
		return joined("%s*", word);
	default:
		*example = joined("%s%s%s", before, word, after);
		return joined("*%s*", word);
	}
}

const char *random_floating_glob(const char **example)
{
	static const char *const starts[][2] = {
	        {"/**", ""}, {"/**", "/c"}, {"/**", "/a/b"}, {"/a/**", "/a"}, {"/*", "/b"}};
	static const char *const ends[][2] = {{"/**", ""},      {"/**", "/a"}, {"/**", "/b/a"},
	                                      {"", ""},         {"/a", "/a"},  {"/**/a/**", "/c/a/b"},
	                                      {"/**/a", "/b/a"}};
	const char *const *start = PICK(starts), *const *end = PICK(ends);
	const char *name = random_word(), *glob = below(3) ? name : random_word_glob(&name);

	*example = joined("%s/%s%s", start[1], name, end[1]);
	return joined("%s/%s%s", start[0], below(8) ? glob : joined("{%s,%s}", random_word(), glob), end[0]);
}

const char *name_near(const char *name)
{
	char *copy = joined("%sa", name);
	size_t length = strlen(name);
	unsigned change = below(3);

	if (change == 0 && length < LONGEST_NAME)
		return copy;
	copy[length] = '\0';
	if (change == 1 && length > 2)
		copy[length - 1] = '\0';
	else
		copy[below(2) ? length - 1 : below(length)] = "abc"[below(3)];
	return copy;
}

const char *path_near(const char *path)
{
	const char *start = path + below(strlen(path)), *end;
	int before;

	while (*start != '/')
		start--;
	end = strchrnul(start + 1, '/');
	before = (int)(start - path);
	switch (below(8)) {
	case 0:
		return joined("%s/%s", path, random_name());
	case 1:
		return before || *end ? joined("%.*s%s", before, path, end) : path;
	case 2:
		return joined("%.*s/%s%s", before, path, random_name(), below(2) ? end : start);
	case 3:
	case 4:
		return joined("%.*s/%s%s", before, path,
		              name_near(joined("%.*s", (int)(end - start - 1), start + 1)), end);
	default:
		return path;
	}
}
