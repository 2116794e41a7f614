/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Caches where a name leads from a position. That depends on nothing but the policy, so an entry serves all
 * of a boundary's instances, and never goes stale. A hit takes all three views on at once.
 *
 * A position gets a stamp when it is cached: the entry's place, and its sequence count. No stamp is given
 * twice, so one word stands for the policy and the position's key, even after the entry has been replaced.
 */
#ifndef PADDOCK_CORE_STEP_CACHE_H
#define PADDOCK_CORE_STEP_CACHE_H

#include "bpf-lsm/base/seqcount.h"
#include "bpf-lsm/core/positions.h"

#define PD_STEP_CACHE_BITS 11

struct pd_cached_step {
	__u64 sequence;
	/* Either a stamp and a name that is shorter than a piece, or 0 and what pd_stamp_start() puts there.
	 */
	__u64 from;
	struct pd_piece name;
	struct pd_position next;
};

static struct pd_cached_step step_cache[1 << PD_STEP_CACHE_BITS];

/* Its top bits are the step's place. Here and below, `words` is a constant, and the name ends within them. */
PD_INLINE __u64 pd_step_hash(__u64 from, const struct pd_piece *name, int words)
{
	__u64 sum = from;

	for (int i = 0; i < words; i++)
		sum += name->word[i] << 3 * i;
	return sum * PD_MIX;
}

/*
 * A name that was copied during a rename can have bytes after its end. It must not be cached, since a look-up
 * stops at the word that has the end, and would take it for the shorter name.
 */
PD_INLINE bool pd_is_padded(const struct pd_piece *name)
{
	__u64 rest = 0;

	for (int i = PD_PIECE_WORDS - 1; i > 0; i--) {
		rest |= name->word[i];
		if (rest && !(name->word[i - 1] >> 56))
			return false;
	}
	return true;
}

/* All that a descent needs of a position, until it misses. */
struct pd_stamped {
	__u64 stamp;
	union pd_outlook outlook;
};

/* Returns false, with `next` unchanged, on a miss. */
PD_INLINE bool pd_find_step(__u64 from, const struct pd_piece *name, int words, struct pd_stamped *next)
{
	const struct pd_cached_step *cached = PD_ENTRY(step_cache, pd_step_hash(from, name, words));
	__u64 begun = pd_seq_read_begin(&cached->sequence);
	struct pd_stamped found;

	if (cached->from != from)
		return false;
	for (int i = 0; i < words; i++)
		if (cached->name.word[i] != name->word[i])
			return false;
	found = (struct pd_stamped){cached->next.stamp, cached->next.outlook};
	if (!pd_seq_read_is_valid(&cached->sequence, begun))
		return false;
	*next = found;
	return true;
}

/* Returns false, having spoilt the position, if the stamp's entry has been replaced. */
PD_INLINE bool pd_recall_position(struct pd_position *position, __u64 stamp)
{
	const struct pd_cached_step *cached = PD_ENTRY(step_cache, stamp);
	__u64 begun = pd_seq_read_begin(&cached->sequence);

	*position = cached->next;
	return position->stamp == stamp && pd_seq_read_is_valid(&cached->sequence, begun);
}

/* Stamps the position, unless another task is writing the entry. */
PD_INLINE void pd_cache_step(__u64 from, const struct pd_piece *name, struct pd_position *next)
{
	const __u64 place_bits = -1ULL << (64 - PD_STEP_CACHE_BITS);
	__u64 hash = pd_step_hash(from, name, PD_PIECE_WORDS);
	struct pd_cached_step *cached = PD_ENTRY(step_cache, hash);

	if (from == PD_UNSTAMPED || !pd_seq_try_write(&cached->sequence))
		return;
	next->stamp = (hash & place_bits) | (cached->sequence + 1);
	cached->from = from;
	cached->name = *name;
	cached->next = *next;
	pd_seq_write_end(&cached->sequence);
}

/* Mounts that start at the same position get the same stamp, and so share their steps. */
PD_INLINE void pd_stamp_start(__u64 policy, struct pd_position *position)
{
	struct pd_piece start = {{position->key[0], position->key[1], policy}};
	struct pd_stamped earlier;

	if (pd_find_step(0, &start, PD_PIECE_WORDS, &earlier))
		position->stamp = earlier.stamp;
	else
		pd_cache_step(0, &start, position);
}

#endif
