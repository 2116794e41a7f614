// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/base/unicode.h"

#include <errno.h>
#include <iconv.h>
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

/* As YAML defines it: a mark, or else the zero byte of an ASCII first character. NULL for UTF-8. */
static const char *utf16_form(const char *bytes, size_t length)
{
	if (length >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1])))
		return "UTF-16LE";
	if (length >= 2 && (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1])))
		return "UTF-16BE";
	return NULL;
}

static int add_utf16(struct pd_text *text, const char *form, const char *bytes, size_t length)
{
	/* No character is more than half as long again in UTF-8. */
	size_t room = 2 * length;
	AUTO_FREE char *converted = pd_alloc(room, 1);
	iconv_t converter = iconv_open("UTF-8", form);
	char *in = (char *)bytes, *out = converted;
	int result = -ENOTSUP;

	if ((intptr_t)converter != -1) {
		result = iconv(converter, &in, &length, &out, &room) == (size_t)-1 ? -EILSEQ : 0;
		iconv_close(converter);
	}
	pd_text_add(text, converted, out - converted);
	return result;
}

int pd_text_add_saved(struct pd_text *text, const char *bytes, size_t length)
{
	const char *form = utf16_form(bytes, length);
	size_t kept = text->count;
	int result = 0;

	if (form)
		result = add_utf16(text, form, bytes, length);
	else
		pd_text_add(text, bytes, length);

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
	return result;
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
