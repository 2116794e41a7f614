// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/transitions.h"

#include "bpf-lsm/match/components.h"

#define SEEDS 256
/* The fullest that a table is tried: wholly with a few pieces, seven tenths with some, and otherwise half. */
#define FEW_PIECES 16
#define SOME_PIECES 44
#define MAX_KICKS 200

/* Cuckoo hashing, with the size and seed in `info`. `slots` gets each piece's index plus one. */
static bool try_placing(const struct pd_piece *pieces, size_t count, uint32_t info, uint32_t *slots)
{
	memset(slots, 0, sizeof(*slots) << PD_INFO_SLOT_BITS(info));
	for (uint32_t i = 0; i < count; i++) {
		uint32_t homeless = i + 1, evicted_from = UINT32_MAX;

		for (int kicks = 0; homeless; kicks++) {
			uint64_t hash = pd_piece_hash(&pieces[homeless - 1], info);
			uint32_t slot = pd_piece_slot(hash, info, 0), evicted;

			if (kicks == MAX_KICKS || (size_t)kicks > 2 * count)
				return false;
			if (slot == evicted_from || (!kicks && slots[slot]))
				slot = pd_piece_slot(hash, info, 1);
			evicted = slots[slot];
			slots[slot] = homeless;
			homeless = evicted;
			evicted_from = slot;
		}
	}
	return true;
}

/* Chooses a size and a seed, for `info`. Small tables are tried fuller, since they are many and a try is
 * cheap. */
static uint32_t *find_slots(struct pd_builder *builder, const struct pd_piece *pieces, size_t count,
                            uint32_t *info)
{
	unsigned bits = 0;

	while (1UL << bits < (count <= FEW_PIECES    ? count
	                      : count <= SOME_PIECES ? count * 10 / 7
	                                             : count * 2))
		bits++;
	for (; !builder->exhausted; bits++) {
		uint32_t *slots = pd_alloc(1UL << bits, sizeof(*slots));

		for (unsigned seed = 0; seed < (count <= SOME_PIECES ? SEEDS : 8); seed++) {
			*info = PD_INFO(bits, seed, 0, 0);
			if (try_placing(pieces, count, *info, slots))
				return slots;
		}
		free(slots);
		builder->exhausted |= 2UL << bits > PD_MAX_BLOCK_LINES;
	}
	return NULL;
}

uint32_t pd_edges_place(struct pd_builder *builder, const struct pd_piece *pieces, size_t count,
                        uint32_t *info, uint32_t *lines)
{
	AUTO_FREE uint32_t *slots = count ? find_slots(builder, pieces, count, info) : NULL;
	uint32_t slot_count = slots ? 1U << PD_INFO_SLOT_BITS(*info) : 0;
	uint32_t transitions = pd_builder_add_lines(builder, 1 + slot_count);

	if (!slots)
		*info = PD_INFO(PD_NO_SLOTS, 0, 0, 0);
	for (uint32_t slot = 0; slot < slot_count; slot++) {
		struct pd_edge *edges = pd_builder_line(builder, transitions + 1);
		uint32_t home;

		if (!slots[slot])
			continue;
		edges[slot].piece = pieces[slots[slot] - 1];
		edges[slot].used = true;
		home = pd_piece_slot(pd_piece_hash(&edges[slot].piece, *info), *info, 0);
		edges[home].displaced |= home != slot;
		lines[slots[slot] - 1] = transitions + 1 + slot;
	}
	return transitions;
}
