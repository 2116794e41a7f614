/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation, growing arrays and text. Input is bounded, so running out of memory ends the process. */
#ifndef PADDOCK_MEMORY_H
#define PADDOCK_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(pd_free_pointer)

static inline void pd_free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

/* The status with which running out of memory exits. It is 3 unless this is called. */
void pd_memory_set_exit_status(int status);

/* Zeroed. */
void *pd_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *pd_strdup(const char *text) __attribute__((returns_nonnull));
char *pd_strndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *pd_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* A growing array. All zeroes is empty. */
#define VEC(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

void *pd_grow(void *items, size_t *capacity, size_t needed, size_t size) __attribute__((returns_nonnull));

static inline void *pd_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
	return items && needed <= *capacity ? items : pd_grow(items, capacity, needed, size);
}

#define vec_reserve(vec, needed) \
	((vec)->items = \
	         pd_reserve((vec)->items, &(vec)->capacity, (needed), sizeof(__typeof__(*(vec)->items))))
#define vec_push(vec, ...) \
	do { \
		__typeof__(*(vec)->items) vec_item = (__VA_ARGS__); \
		vec_reserve(vec, (vec)->count + 1); \
		(vec)->items[(vec)->count++] = vec_item; \
	} while (0)
#define vec_append(vec, more) \
	do { \
		_Static_assert(sizeof(*(vec)->items) == sizeof(*(more)->items), "the items must be alike"); \
		if (!(more)->count) \
			break; \
		vec_reserve(vec, (vec)->count + (more)->count); \
		memcpy((vec)->items + (vec)->count, (more)->items, (more)->count * sizeof(*(vec)->items)); \
		(vec)->count += (more)->count; \
	} while (0)
#define vec_each(item, vec) \
	for (__typeof__((vec)->items + 0)(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)
#define vec_free(vec) (free((void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Owns its strings. */
struct pd_strings {
	char **items;
	size_t count, capacity;
};

void pd_strings_free(struct pd_strings *strings);
/* For qsort() and bsearch(), over pointers to strings. */
int pd_compare_strings(const void *left, const void *right);

#define AUTO_STRINGS CLEANUP(pd_strings_free)

/* Growing bytes, always followed by a NUL once anything was added. All zeroes is empty. */
struct pd_text {
	char *items;
	size_t count, capacity;
};

void pd_text_add(struct pd_text *text, const void *bytes, size_t length);
void pd_text_printf(struct pd_text *text, const char *format, ...) PRINTF_LIKE(2);
/* Hands the string to the caller and leaves `text` empty. */
char *pd_text_take(struct pd_text *text) __attribute__((returns_nonnull));
void pd_text_free(struct pd_text *text);

#define AUTO_TEXT CLEANUP(pd_text_free)

#endif
