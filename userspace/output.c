// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/output.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* The length of the well-formed UTF-8 character at the start, or 0. */
static size_t decode(const unsigned char *bytes, size_t available, uint32_t *point)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
		return 0;
	*point &= 0xff >> (length + 1);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3f);
	}
	if (*point < least[length] || *point > 0x10ffff || (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(uint32_t point)
{
	return point < 0x20 || (point >= 0x7f && point <= 0x9f) || point == 0x61c || point == 0x200e ||
	       point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
	       (point >= 0x2066 && point <= 0x2069);
}

void pd_escape(struct pd_text *text, const char *bytes, size_t length)
{
	size_t copied = 0;

	for (size_t at = 0; at < length;) {
		uint32_t point;
		size_t size = decode((const unsigned char *)bytes + at, length - at, &point);

		if (size && !is_control(point)) {
			at += size;
			continue;
		}
		pd_text_add(text, bytes + copied, at - copied);
		pd_text_printf(text, "\\x%02x", (unsigned char)bytes[at]);
		copied = ++at;
	}
	pd_text_add(text, bytes + copied, length - copied);
}

bool pd_wants_colour(FILE *stream)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) && isatty(fileno(stream));
}

__attribute__((format(printf, 3, 0))) static void print_escaped(FILE *stream, enum pd_colour colour,
                                                                const char *format, va_list arguments)
{
	static const char *const codes[] = {
	        [PD_BOLD] = "1", [PD_RED] = "1;31", [PD_GREEN] = "1;32", [PD_YELLOW] = "1;33"};
	CLEANUP(pd_text_free) struct pd_text text = {0};
	AUTO_FREE char *raw = NULL;
	int length = vasprintf(&raw, format, arguments);

	if (length < 0) {
		raw = NULL;
		fputs("(out of memory)", stream);
		return;
	}
	pd_escape(&text, raw, length);
	if (colour != PD_PLAIN && pd_wants_colour(stream))
		fprintf(stream, "\033[%sm%s\033[0m", codes[colour], text.items);
	else
		fwrite(text.items, 1, text.count, stream);
}

#define PRINT_ARGUMENTS(stream, colour, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		print_escaped(stream, colour, format, arguments); \
		va_end(arguments); \
	} while (0)

void pd_print_in(FILE *stream, enum pd_colour colour, const char *format, ...)
{
	PRINT_ARGUMENTS(stream, colour, format);
}

void pd_print_line(const char *format, ...)
{
	PRINT_ARGUMENTS(stdout, PD_PLAIN, format);
	putchar('\n');
}

/* Returns errno, for end_message() to put back. */
static int start_message(enum pd_colour colour, const char *label)
{
	int saved = errno;

	fflush(stdout);
	fputs("paddock: ", stderr);
	pd_print_in(stderr, colour, "%s: ", label);
	return saved;
}

static void end_message(int saved)
{
	fputc('\n', stderr);
	errno = saved;
}

void pd_print_error(const char *format, ...)
{
	int saved = start_message(PD_RED, "error");

	PRINT_ARGUMENTS(stderr, PD_PLAIN, format);
	end_message(saved);
}

void pd_print_errno(int error, const char *format, ...)
{
	int saved = start_message(PD_RED, "error");

	PRINT_ARGUMENTS(stderr, PD_PLAIN, format);
	fprintf(stderr, ": %s", strerror(abs(error)));
	end_message(saved);
}

void pd_print_warning(const char *format, ...)
{
	int saved = start_message(PD_YELLOW, "warning");

	PRINT_ARGUMENTS(stderr, PD_PLAIN, format);
	end_message(saved);
}

void pd_print_hint(const char *format, ...)
{
	int saved = start_message(PD_BOLD, "hint");

	PRINT_ARGUMENTS(stderr, PD_PLAIN, format);
	end_message(saved);
}

struct json_object *pd_json_text(const char *text)
{
	CLEANUP(pd_text_free) struct pd_text escaped = {0};

	if (!text)
		return NULL;
	pd_escape(&escaped, text, strlen(text));
	return json_object_new_string_len(escaped.items, (int)escaped.count);
}

void pd_json_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, pd_json_text(text));
}

void pd_json_add_number(struct json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

void pd_json_add_bool(struct json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

struct json_object *pd_json_add_array(struct json_object *object, const char *key)
{
	struct json_object *member = json_object_new_array();

	json_object_object_add(object, key, member);
	return member;
}

struct json_object *pd_json_add_object(struct json_object *object, const char *key)
{
	struct json_object *member = json_object_new_object();

	json_object_object_add(object, key, member);
	return member;
}

struct json_object *pd_json_append_object(struct json_object *array)
{
	struct json_object *member = json_object_new_object();

	json_object_array_add(array, member);
	return member;
}

void pd_json_print(struct json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE | JSON_C_TO_STRING_PRETTY |
	                                                    JSON_C_TO_STRING_SPACED));
}

void pd_json_print_line(struct json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
}
