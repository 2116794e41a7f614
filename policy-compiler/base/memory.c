// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Most paths and small lists fit in this, and so are never moved. */
#define FIRST_BYTES 56

static int exit_status = 3;

void pd_memory_set_exit_status(int status)
{
	exit_status = status;
}

static void *checked(void *pointer)
{
	if (!pointer) {
		fputs("paddock: error: out of memory\n", stderr);
		exit(exit_status);
	}
	return pointer;
}

void *pd_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

char *pd_strdup(const char *text)
{
	return checked(strdup(text));
}

char *pd_strndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *pd_format(const char *format, ...)
{
	va_list arguments;
	char *result;
	int length;

	va_start(arguments, format);
	length = vasprintf(&result, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : result);
}

void *pd_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
	*capacity = needed > *capacity * 2 ? needed : *capacity * 2;
	if (*capacity <= FIRST_BYTES / size)
		*capacity = FIRST_BYTES / size ?: 1;
	return checked(reallocarray(items, *capacity, size));
}

int pd_compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void pd_strings_free(struct pd_strings *strings)
{
	vec_each(string, strings)
		free(*string);
	vec_free(strings);
}

void pd_text_add(struct pd_text *text, const void *bytes, size_t length)
{
	vec_reserve(text, text->count + length + 1);
	if (length)
		memcpy(text->items + text->count, bytes, length);
	text->count += length;
	text->items[text->count] = '\0';
}

void pd_text_printf(struct pd_text *text, const char *format, ...)
{
	va_list arguments;
	char *added;
	int length;

	va_start(arguments, format);
	length = vasprintf(&added, format, arguments);
	va_end(arguments);
	pd_text_add(text, checked(length < 0 ? NULL : added), (size_t)length);
	free(added);
}

char *pd_text_take(struct pd_text *text)
{
	char *result = text->items ? text->items : pd_strdup("");

	*text = (struct pd_text){0};
	return result;
}

void pd_text_free(struct pd_text *text)
{
	vec_free(text);
}
