// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/output/output.h"

#include "policy-compiler/base/unicode.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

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
	AUTO_TEXT struct pd_text text = {0};
	AUTO_FREE char *raw = NULL;
	int length = vasprintf(&raw, format, arguments);

	if (length < 0) {
		raw = NULL;
		fputs("(out of memory)", stream);
		return;
	}
	pd_text_add_visible(&text, raw, length);
	if (colour != PD_PLAIN && pd_wants_colour(stream))
		fprintf(stream, "\033[%sm%s\033[0m", codes[colour], text.items ?: "");
	else
		fputs(text.items ?: "", stream);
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

static enum pd_exit fatal_status = PD_EXIT_UNABLE;

void pd_fatal_set_exit_status(enum pd_exit status)
{
	fatal_status = status;
	pd_memory_set_exit_status(status);
}

void pd_fatal(const char *message)
{
	pd_print_error("%s", message);
	exit(fatal_status);
}

char *pd_list_words(const struct pd_strings *items, size_t most)
{
	struct pd_text words = {0};

	for (size_t i = 0; i < items->count && i < most; i++)
		pd_text_printf(&words, "%s%s", i ? ", " : "", items->items[i]);
	if (items->count > most)
		pd_text_printf(&words, " and %zu more", items->count - most);
	return pd_text_take(&words);
}

struct json_object *pd_json_text(const char *text)
{
	AUTO_TEXT struct pd_text escaped = {0};

	if (!text)
		return NULL;
	pd_text_add_visible(&escaped, text, strlen(text));
	return json_object_new_string_len(escaped.items ?: "", (int)escaped.count);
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

void pd_json_add_strings(struct json_object *object, const char *key, const struct pd_strings *strings)
{
	struct json_object *array = pd_json_add_array(object, key);

	vec_each(string, strings)
		json_object_array_add(array, pd_json_text(*string));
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

struct json_object *pd_json_at(struct json_object *object, const char *pointer)
{
	struct json_object *found;

	return object && !json_pointer_get(object, pointer, &found) ? found : NULL;
}

const char *pd_json_string_at(struct json_object *object, const char *pointer)
{
	struct json_object *found = pd_json_at(object, pointer);

	return json_object_is_type(found, json_type_string) ? json_object_get_string(found) : "";
}

size_t pd_json_length(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
