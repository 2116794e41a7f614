/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages, JSON and exit statuses. All text is escaped by pd_text_add_visible(), so it stays text. */
#ifndef PADDOCK_OUTPUT_H
#define PADDOCK_OUTPUT_H

#include "policy-compiler/base/memory.h"

#include <errno.h>
#include <json-c/json.h>
#include <stdio.h>

enum pd_exit {
	PD_EXIT_DONE = 0,
	PD_EXIT_FINDING = 1,
	PD_EXIT_BAD_INPUT = 2,
	PD_EXIT_UNABLE = 3,
	PD_EXIT_RUN_FAILED = 125, /* `run` itself did; any other status of that command is its job's */
};

/* These print one escaped line on standard error, and keep errno. */
void pd_print_error(const char *format, ...) PRINTF_LIKE(1);
void pd_print_errno(int error, const char *format, ...) PRINTF_LIKE(2); /* of either sign */
void pd_print_warning(const char *format, ...) PRINTF_LIKE(1);
void pd_print_hint(const char *format, ...) PRINTF_LIKE(1);

/* Like running out of memory, a fatal error exits with the status that was set here, or else with 3. */
_Noreturn void pd_fatal(const char *message);
void pd_fatal_set_exit_status(enum pd_exit status);

/* A function that explains its own failure returns one of these, and its callers only pass the value on. */
#define pd_refuse(...) (pd_print_error(__VA_ARGS__), -EINVAL)
#define pd_unable(...) (pd_print_error(__VA_ARGS__), -EOPNOTSUPP)
#define pd_failed(error, ...) (pd_print_errno(error, __VA_ARGS__), -EIO)

static inline enum pd_exit pd_exit_status(int result)
{
	if (!result)
		return PD_EXIT_DONE;
	return result == -EINVAL ? PD_EXIT_BAD_INPUT : PD_EXIT_UNABLE;
}

/* Prints one escaped line on standard output, so the format has no newline. */
void pd_print_line(const char *format, ...) PRINTF_LIKE(1);

enum pd_colour {
	PD_PLAIN,
	PD_BOLD,
	PD_RED,
	PD_GREEN,
	PD_YELLOW,
};

/* Only a terminal gets colour, and not under NO_COLOR or TERM=dumb. */
bool pd_wants_colour(FILE *stream);
/* Prints escaped text, with no newline. */
void pd_print_in(FILE *stream, enum pd_colour colour, const char *format, ...) PRINTF_LIKE(3);

/* A JSON string of the escaped text, which is so still harmless once decoded. NULL gives JSON's null. */
struct json_object *pd_json_text(const char *text);
void pd_json_add_text(struct json_object *object, const char *key, const char *text);
void pd_json_add_number(struct json_object *object, const char *key, uint64_t number);
void pd_json_add_bool(struct json_object *object, const char *key, bool value);
void pd_json_add_strings(struct json_object *object, const char *key, const struct pd_strings *strings);
/* Each returns the new member, which `object` owns. */
struct json_object *pd_json_add_array(struct json_object *object, const char *key);
struct json_object *pd_json_add_object(struct json_object *object, const char *key);
struct json_object *pd_json_append_object(struct json_object *array);

/* The member at a JSON pointer, or NULL. */
struct json_object *pd_json_at(struct json_object *object, const char *pointer);
/* The same for a string, or "". */
const char *pd_json_string_at(struct json_object *object, const char *pointer);
/* 0 unless it is an array. */
size_t pd_json_length(struct json_object *array);

/* Indented, or as one line of JSON Lines. */
void pd_json_print(struct json_object *object);
void pd_json_print_line(struct json_object *object);

static inline void pd_json_cleanup(struct json_object **object)
{
	json_object_put(*object);
}

#define AUTO_JSON CLEANUP(pd_json_cleanup)

/* The first `most`, with commas between and a count of the rest. To be freed. */
char *pd_list_words(const struct pd_strings *items, size_t most);

static inline const char *pd_plural(uint64_t count, const char *one, const char *several)
{
	return count == 1 ? one : several;
}

#endif
