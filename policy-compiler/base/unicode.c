// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/base/unicode.h"

#include <string.h>

static bool is_surrogate(uint32_t character)
{
	return character >= 0xd800 && character <= 0xdfff;
}

size_t pd_utf8_decode(const char *text, size_t length, uint32_t *character)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)text;
	size_t size = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t value = size == 1 ? bytes[0] : bytes[0] & (0x7fU >> size);

	if (size > length || (bytes[0] & 0xc0) == 0x80 || bytes[0] >= 0xf8)
		return 0;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[size] || value > 0x10ffff || is_surrogate(value))
		return 0;
	*character = value;
	return size;
}

size_t pd_utf8_count(const char *text, size_t length)
{
	size_t count = 0;

	for (size_t i = 0; i < length; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

bool pd_is_invisible(uint32_t character)
{
	static const uint32_t ranges[][2] = {
	        {0, 0x1f},        {0x7f, 0xa0},     {0xad, 0xad},     {0x61c, 0x61c},   {0x2000, 0x200f},
	        {0x2028, 0x202f}, {0x205f, 0x206f}, {0x3000, 0x3000}, {0xfeff, 0xfeff}, {0xfffe, 0xffff},
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && character >= ranges[i][0]; i++)
		if (character <= ranges[i][1])
			return true;
	return false;
}

static void add_character(struct pd_text *text, uint32_t character)
{
	size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
	unsigned char bytes[4];

	for (size_t i = size - 1; i > 0; i--, character >>= 6)
		bytes[i] = 0x80 | (character & 0x3f);
	bytes[0] = size == 1 ? character : (0xff00U >> size | character) & 0xff;
	pd_text_add(text, bytes, size);
}

/* A lone surrogate or an odd last byte becomes invalid UTF-8, which the reader then reports in place. */
static void add_utf16(struct pd_text *text, const unsigned char *bytes, size_t length, bool big)
{
	for (size_t i = 0; i + 1 < length; i += 2) {
		uint32_t unit = bytes[i + !big] << 8 | bytes[i + big];
		uint32_t next = i + 3 < length ? bytes[i + 2 + !big] << 8 | bytes[i + 2 + big] : 0;

		if (unit >> 10 == 0x36 && next >> 10 == 0x37) {
			unit = 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff));
			i += 2;
		}
		add_character(text, unit);
	}
	if (length % 2)
		pd_text_add(text, "\xff", 1);
}

void pd_text_add_saved(struct pd_text *text, const char *bytes, size_t length)
{
	bool little = length >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1]));
	bool big = length >= 2 && (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1]));
	size_t kept = text->count;

	pd_text_add(text, bytes, little || big ? 0 : length);
	if (little || big)
		add_utf16(text, (const unsigned char *)bytes, length, big);

	for (size_t i = kept, start = kept; i < text->count; i++) {
		const char *here = text->items + i;

		/* Joined files have a mark at the start of each. */
		if ((kept == start || text->items[kept - 1] == '\n') && !strncmp(here, "\xef\xbb\xbf", 3))
			i += 2;
		else if (here[0] != '\r')
			text->items[kept++] = here[0];
		else if (here[1] != '\n')
			text->items[kept++] = '\n';
	}
	text->count = kept;
	text->items[kept] = '\0';
}

void pd_text_add_visible(struct pd_text *text, const char *bytes, size_t length)
{
	pd_text_add(text, "", 0);
	for (size_t i = 0, size; i < length; i += size) {
		uint32_t character = 0;

		size = pd_utf8_decode(bytes + i, length - i, &character);
		if (size && !pd_is_invisible(character)) {
			pd_text_add(text, bytes + i, size);
		} else {
			pd_text_printf(text, "\\x%02x", (unsigned char)bytes[i]);
			size = 1;
		}
	}
}
