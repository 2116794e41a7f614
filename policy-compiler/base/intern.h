/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives each distinct sequence of words a number, counting from 0. */
#ifndef PADDOCK_INTERN_H
#define PADDOCK_INTERN_H

#include "policy-compiler/base/memory.h"

struct pd_words {
	uint32_t *items;
	size_t count, capacity;
};

/* All zeroes is empty. */
struct pd_interned {
	struct pd_words words;
	struct pd_words ends;
	struct pd_words hashes;
	uint32_t *slots; /* a sequence's number plus one */
	size_t slot_count;
};

/* A quick hash of any bytes, which tells accidents apart and withstands no attack. */
uint64_t pd_checksum(const void *bytes, size_t length);

/* A new sequence gets the number pd_interned_count() had before the call. */
uint32_t pd_intern(struct pd_interned *interned, const uint32_t *words, size_t count);
uint32_t pd_intern_bytes(struct pd_interned *interned, const void *bytes, size_t length);

/* Valid until the next sequence is added. */
const uint32_t *pd_interned_words(const struct pd_interned *interned, uint32_t number, size_t *count);
const char *pd_interned_bytes(const struct pd_interned *interned, uint32_t number, size_t *length);

static inline uint32_t pd_interned_count(const struct pd_interned *interned)
{
	return (uint32_t)interned->ends.count;
}

/* Forgets all but the first `count` sequences. */
void pd_interned_truncate(struct pd_interned *interned, uint32_t count);
void pd_interned_free(struct pd_interned *interned);

void pd_words_add(struct pd_words *words, const uint32_t *added, size_t count);
/* Sorts, and drops repeats. */
void pd_words_make_set(struct pd_words *words);
/* The index of the last word of the longest run of equal ones; of several such runs, the last. 0 if empty. */
size_t pd_words_longest_run(const struct pd_words *words);

#endif
