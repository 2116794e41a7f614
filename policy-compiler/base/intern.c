// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/base/intern.h"

#include "bpf-lsm/match/platform.h"

/* So many are handled on the stack, and sorted by insertion. */
#define FEW_WORDS 16

uint64_t pd_checksum(const void *bytes, size_t length)
{
	uint64_t sum = 0, word, rest = 0;
	size_t done = 0;

	for (; done + sizeof(word) <= length; done += sizeof(word)) {
		memcpy(&word, (const char *)bytes + done, sizeof(word));
		sum = pd_mix(sum + PD_MIX, word);
	}
	memcpy(&rest, (const char *)bytes + done, length - done);
	return pd_mix(pd_mix(sum + PD_MIX, rest) + PD_MIX, length);
}

static uint32_t hash_words(const uint32_t *words, size_t count)
{
	uint64_t hash = count;

	for (size_t i = 0; i < count; i++)
		hash = pd_mix(hash, words[i]);
	return (uint32_t)hash;
}

static void grow_slots(struct pd_interned *interned)
{
	free(interned->slots);
	interned->slot_count = interned->slot_count ? interned->slot_count * 2 : 16;
	interned->slots = pd_alloc(interned->slot_count, sizeof(*interned->slots));
	for (uint32_t number = 0; number < interned->hashes.count; number++) {
		size_t slot = interned->hashes.items[number];

		while (interned->slots[slot &= interned->slot_count - 1])
			slot++;
		interned->slots[slot] = number + 1;
	}
}

uint32_t pd_intern(struct pd_interned *interned, const uint32_t *words, size_t count)
{
	uint32_t hash = hash_words(words, count);
	size_t slot = hash;

	if (interned->ends.count * 2 >= interned->slot_count)
		grow_slots(interned);
	for (; interned->slots[slot &= interned->slot_count - 1]; slot++) {
		uint32_t number = interned->slots[slot] - 1;
		const uint32_t *known;
		size_t known_count;

		if (interned->hashes.items[number] != hash)
			continue;
		known = pd_interned_words(interned, number, &known_count);
		if (known_count == count && (!count || !memcmp(known, words, count * sizeof(*words))))
			return number;
	}
	pd_words_add(&interned->words, words, count);
	vec_push(&interned->ends, (uint32_t)interned->words.count);
	vec_push(&interned->hashes, hash);
	interned->slots[slot] = pd_interned_count(interned);
	return interned->slots[slot] - 1;
}

uint32_t pd_intern_bytes(struct pd_interned *interned, const void *bytes, size_t length)
{
	size_t count = 1 + (length + 3) / 4;
	uint32_t few[FEW_WORDS] = {0};
	AUTO_FREE uint32_t *many = count > FEW_WORDS ? pd_alloc(count, sizeof(*many)) : NULL;
	uint32_t *words = many ?: few;

	words[0] = (uint32_t)length;
	if (length)
		memcpy(words + 1, bytes, length);
	return pd_intern(interned, words, count);
}

const uint32_t *pd_interned_words(const struct pd_interned *interned, uint32_t number, size_t *count)
{
	uint32_t start = number ? interned->ends.items[number - 1] : 0;

	*count = interned->ends.items[number] - start;
	return interned->words.items + start;
}

const char *pd_interned_bytes(const struct pd_interned *interned, uint32_t number, size_t *length)
{
	const uint32_t *words = pd_interned_words(interned, number, length);

	*length = words[0];
	return (const char *)(words + 1);
}

/* The last to be added lies in no other's way, so emptying its slot hides none. */
void pd_interned_truncate(struct pd_interned *interned, uint32_t count)
{
	for (uint32_t number = pd_interned_count(interned); number > count; number--) {
		size_t slot = interned->hashes.items[number - 1];

		while (interned->slots[slot &= interned->slot_count - 1] != number)
			slot++;
		interned->slots[slot] = 0;
	}
	interned->ends.count = interned->hashes.count = count;
	interned->words.count = count ? interned->ends.items[count - 1] : 0;
}

void pd_interned_free(struct pd_interned *interned)
{
	vec_free(&interned->words);
	vec_free(&interned->ends);
	vec_free(&interned->hashes);
	free(interned->slots);
	*interned = (struct pd_interned){0};
}

void pd_words_add(struct pd_words *words, const uint32_t *added, size_t count)
{
	vec_reserve(words, words->count + count);
	if (count)
		memcpy(words->items + words->count, added, count * sizeof(*added));
	words->count += count;
}

static int compare_words(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static void insert_rest(struct pd_words *words, size_t sorted)
{
	for (; sorted < words->count; sorted++) {
		uint32_t word = words->items[sorted];
		size_t place = sorted;

		for (; place && words->items[place - 1] > word; place--)
			words->items[place] = words->items[place - 1];
		words->items[place] = word;
	}
}

void pd_words_make_set(struct pd_words *words)
{
	size_t kept = 0, sorted = 1;

	while (sorted < words->count && words->items[sorted - 1] <= words->items[sorted])
		sorted++;
	if (sorted + FEW_WORDS < words->count)
		qsort(words->items, words->count, sizeof(*words->items), compare_words);
	else
		insert_rest(words, sorted);
	for (size_t i = 0; i < words->count; i++)
		if (!kept || words->items[kept - 1] != words->items[i])
			words->items[kept++] = words->items[i];
	words->count = kept;
}

size_t pd_words_longest_run(const struct pd_words *words)
{
	size_t run = 0, longest = 0, found = 0;

	for (size_t i = 0; i < words->count; i++) {
		run = i && words->items[i] == words->items[i - 1] ? run + 1 : 1;
		if (run >= longest) {
			longest = run;
			found = i;
		}
	}
	return found;
}
