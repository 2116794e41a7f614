// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/base/glob.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

struct reader {
	const char *glob;
	size_t length, offset;
	struct pd_glob_error error;
};

static const struct pd_token any_bytes = {{~0ULL, ~0ULL, ~0ULL, ~0ULL}, true};
/* A character is one byte that does not continue a UTF-8 sequence, and those after it that do. */
static const struct pd_token character_start = {{~0ULL, ~0ULL, 0, ~0ULL}, false};
static const struct pd_token character_rest = {{0, 0, ~0ULL, 0}, true};

static int fail(struct reader *reader, size_t offset, const char *message)
{
	reader->error = (struct pd_glob_error){message, offset};
	return -EINVAL;
}

static void token_add(struct pd_token *token, unsigned byte)
{
	token->bytes[byte / 64] |= 1ULL << (byte % 64);
}

static bool next_is(const struct reader *reader, size_t ahead, char character)
{
	return reader->offset + ahead < reader->length && reader->glob[reader->offset + ahead] == character;
}

/* Returns the next byte, with any escape undone, or -EINVAL. */
static int read_byte(struct reader *reader)
{
	const unsigned char *text = (const unsigned char *)reader->glob + reader->offset;
	size_t left = reader->length - reader->offset;
	int byte = text[0];

	if (byte != '\\') {
		reader->offset++;
		return byte;
	}
	if (left < 2)
		return fail(reader, reader->offset, "a backslash must be followed by a character");
	if (text[1] != 'x') {
		reader->offset += 2;
		return text[1];
	}
	if (left < 4 || !isxdigit(text[2]) || !isxdigit(text[3]))
		return fail(reader, reader->offset, "`\\x` must be followed by two hexadecimal digits");
	reader->offset += 4;
	return (int)strtol((const char[]){(char)text[2], (char)text[3], '\0'}, NULL, 16);
}

static int read_class_member(struct reader *reader)
{
	size_t start = reader->offset;
	int byte = read_byte(reader);

	return byte >= 0x80
	               ? fail(reader, start, "`[...]` takes only ASCII; use `{a,b}` for other characters")
	               : byte;
}

static int read_class(struct reader *reader, struct pd_tokens *tokens)
{
	size_t start = reader->offset++;
	bool negated = next_is(reader, 0, '!') || next_is(reader, 0, '^');
	struct pd_token token = {0};

	reader->offset += negated;
	for (size_t first = reader->offset; reader->offset == first || !next_is(reader, 0, ']');) {
		size_t member = reader->offset;
		int low, high;

		if (member >= reader->length)
			return fail(reader, start,
			            "this `[` is never closed; write `\\[` for the character itself");
		if (next_is(reader, 0, '[') && next_is(reader, 1, ':'))
			return fail(reader, member,
			            "named classes are not supported; write a range such as `[0-9]`");
		low = high = read_class_member(reader);
		if (low >= 0 && next_is(reader, 0, '-') && reader->offset + 1 < reader->length &&
		    !next_is(reader, 1, ']')) {
			reader->offset++;
			high = read_class_member(reader);
		}
		if (low < 0 || high < 0)
			return -EINVAL;
		if (high < low)
			return fail(reader, member, "this range runs backwards");
		for (int byte = low; byte <= high; byte++)
			token_add(&token, (unsigned)byte);
	}
	reader->offset++;
	for (size_t i = 0; negated && i < ARRAY_SIZE(token.bytes); i++)
		token.bytes[i] = ~token.bytes[i] & character_start.bytes[i];
	vec_push(tokens, token);
	if (negated)
		vec_push(tokens, character_rest);
	return 0;
}

static int read_token(struct reader *reader, struct pd_tokens *tokens)
{
	struct pd_token token = {0};
	int byte;

	if (next_is(reader, 0, '['))
		return read_class(reader, tokens);
	if (next_is(reader, 0, '*')) {
		while (next_is(reader, 0, '*'))
			reader->offset++;
		vec_push(tokens, any_bytes);
		return 0;
	}
	if (next_is(reader, 0, '?')) {
		reader->offset++;
		vec_push(tokens, character_start);
		vec_push(tokens, character_rest);
		return 0;
	}
	byte = read_byte(reader);
	if (byte < 0)
		return byte;
	token_add(&token, (unsigned)byte);
	vec_push(tokens, token);
	return 0;
}

int pd_glob_tokenize(const char *glob, size_t length, struct pd_tokens *tokens, struct pd_glob_error *error)
{
	struct reader reader = {.glob = glob, .length = length};

	while (reader.offset < length) {
		if (read_token(&reader, tokens)) {
			if (error)
				*error = reader.error;
			return -EINVAL;
		}
	}
	return 0;
}

bool pd_glob_literal(const char *glob, size_t length, struct pd_text *name)
{
	struct reader reader = {.glob = glob, .length = length};
	size_t count = name->count;

	vec_reserve(name, count + length + 1);
	while (reader.offset < length) {
		bool wild = next_is(&reader, 0, '*') || next_is(&reader, 0, '?') || next_is(&reader, 0, '[');
		int byte = wild ? -EINVAL : read_byte(&reader);

		if (byte < 0) {
			name->items[name->count] = '\0';
			return false;
		}
		name->items[count++] = (char)byte;
	}
	name->items[count] = '\0';
	name->count = count;
	return true;
}

/* A token that repeats may also be passed over. */
static void skip_repeats(const struct pd_tokens *tokens, bool *reached)
{
	for (size_t i = 0; i < tokens->count; i++)
		reached[i + 1] |= reached[i] && tokens->items[i].repeats;
}

bool pd_glob_match(const char *glob, size_t length, const char *name, size_t name_length)
{
	struct pd_tokens tokens = {0};
	bool matches = !pd_glob_tokenize(glob, length, &tokens, NULL);
	AUTO_FREE bool *reached = pd_alloc(tokens.count + 1, sizeof(*reached));

	reached[0] = true;
	skip_repeats(&tokens, reached);
	for (size_t offset = 0; offset < name_length; offset++) {
		reached[tokens.count] = false;
		for (size_t i = tokens.count; i-- > 0;) {
			bool taken =
			        reached[i] && pd_token_has(&tokens.items[i], (unsigned char)name[offset]);

			reached[i] = taken && tokens.items[i].repeats;
			reached[i + 1] |= taken;
		}
		skip_repeats(&tokens, reached);
	}
	matches = matches && reached[tokens.count];
	vec_free(&tokens);
	return matches;
}

/* The length of the UTF-8 character here, or 0 if it is invalid, a control, or could reorder or hide text. */
static size_t plain_character(const unsigned char *bytes, size_t left)
{
	static const uint32_t smallest[] = {0, 0, 0xa1, 0x800, 0x10000};
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0x80)
		return bytes[0] >= ' ' && bytes[0] != 0x7f;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
	    code == 0x61c || (code >= 0x2000 && code <= 0x200f) || (code >= 0x2028 && code <= 0x202f) ||
	    (code >= 0x2060 && code <= 0x206f) || code == 0xfeff || code == 0xfffe || code == 0xffff)
		return 0;
	return length;
}

void pd_glob_escape(struct pd_text *glob, const char *bytes, size_t length)
{
	pd_text_add(glob, "", 0);
	for (size_t offset = 0; offset < length;) {
		size_t size = plain_character((const unsigned char *)bytes + offset, length - offset);

		/* Spaces at the end of a rule are trimmed. */
		if (!size || (bytes[offset] == ' ' && offset + 1 == length)) {
			pd_text_printf(glob, "\\x%02x", (unsigned char)bytes[offset++]);
			continue;
		}
		if (strchr("\\*?[]{},$", bytes[offset]))
			pd_text_add(glob, "\\", 1);
		pd_text_add(glob, bytes + offset, size);
		offset += size;
	}
}
