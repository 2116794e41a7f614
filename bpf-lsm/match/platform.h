/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files in this directory are built twice: into the BPF programs, and into the compiler for `explain`.
 * This one holds all that differs.
 */
#ifndef PADDOCK_MATCH_PLATFORM_H
#define PADDOCK_MATCH_PLATFORM_H

#include "bpf-lsm/abi/tables.h"

/* Names one block. A number, because BPF's global functions cannot be passed a map. */
typedef __u64 pd_table;

/* A line that no block has. Whatever cannot be read leads here, and reading it denies. */
#define PD_NO_LINE PD_STEP_VALUE

#ifdef __bpf__

#include "bpf-lsm/base/maps.h"

/* A block whose image and annex have been looked up, so that reading a line takes one look-up and not three.
 */
struct pd_lines {
	void *image;
	__u32 first;
	__u32 to_annex; /* what to add for a line of the annex */
};

PD_INLINE pd_table pd_table_at(__u32 generation, __u32 first_line)
{
	return (__u64)(generation & 1) << 32 | first_line;
}

/* Returns the block's first line, or NULL if that cannot be read. */
PD_INLINE const struct pd_block *pd_lines_open(struct pd_lines *lines, pd_table table)
{
	void *image = pd_element(&tables, table >> 32);
	const struct pd_block *block = image ? pd_element(image, table) : NULL;

	if (block)
		*lines = (struct pd_lines){image, table, block->annex - PD_ANNEX_LINE};
	return block;
}

/* The annex refers only to its own lines, so for all that follows from one of those, this is settled once. */
PD_INLINE struct pd_lines pd_lines_from(const struct pd_lines *lines, __u32 line)
{
	/* By arithmetic, since the verifier would follow both ways of a test. */
	return (struct pd_lines){lines->image, lines->first + line / PD_ANNEX_LINE % 2 * lines->to_annex, 0};
}

PD_INLINE const void *pd_lines_at(const struct pd_lines *lines, __u32 line)
{
	return pd_element(lines->image, pd_lines_from(lines, line).first + line);
}

/* For a single line that is not the annex's. NULL if it cannot be read. */
PD_INLINE const void *pd_own_line(pd_table table, __u32 line)
{
	void *image = pd_element(&tables, table >> 32);

	return image ? pd_element(image, table + line) : NULL;
}

PD_INLINE long pd_copy(void *to, __u32 length, __u64 from)
{
	return bpf_probe_read_kernel(to, length, (const void *)from);
}

/* Copies up to `length` bytes, stopping at a NUL, and adds one. */
PD_INLINE long pd_copy_text(void *to, __u32 length, __u64 from)
{
	return bpf_probe_read_kernel_str(to, length + 1, (const void *)from);
}

/*
 * Fills a cleared piece with the start of a text, which here always ends in a NUL. Returns false if that
 * cannot be read, or if `length` would cut the piece short.
 */
PD_INLINE bool pd_copy_piece(struct pd_piece *piece, __u64 length, __u64 from)
{
	const __u64 ones = 0x0101010101010101;

	if (length < PD_PIECE || !from)
		return false;
	/* The helper takes ten times as long over a short name. A loop would cost 7.3's analysis another
	 * pass. */
	if (!pd_has_bpf_of_6_2())
		return pd_copy_text(piece, PD_PIECE, from) >= 0;
#pragma unroll
	for (__u64 i = 0; i < PD_PIECE; i += 8) {
		__u64 word = pd_peek(from + i, sizeof(word));
		/* Its lowest bit is the top one of the first NUL. */
		__u64 nuls = (word - ones) & ~word & ones << 7;

		if (nuls) {
			piece->word[i / 8] = word & (nuls ^ (nuls - 1)) >> 8;
			break;
		}
		piece->word[i / 8] = word;
	}
	return true;
}

#else

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names to declare */

/* The plain meaning of what base/verifier.h defines. */
#define PD_INLINE static inline
#define PD_FUNCTION static inline
#define PD_ROLLED
#define PD_CHECKED_HERE(index)
#define PD_SAVE_STACK()
#define PD_CLAMP(value, limit) ((value) = (value) < (limit) ? (value) : (limit))

struct pd_lines {
	const struct pd_block *block;
};

PD_INLINE const struct pd_block *pd_lines_open(struct pd_lines *lines, pd_table table)
{
	lines->block = (const struct pd_block *)(uintptr_t)table;
	return lines->block;
}

/* The `annex` of a block outside an image. The line after its last then starts with the annex's address. */
#define PD_ANNEX_APART 0xffffffffU

PD_INLINE const struct pd_block *pd_annex_of(const struct pd_block *block)
{
	const struct pd_block *annex;

	if (block->annex != PD_ANNEX_APART)
		return block + block->annex;
	memcpy(&annex, block + block->lines, sizeof(const struct pd_block *));
	return annex;
}

PD_INLINE const void *pd_lines_at(const struct pd_lines *lines, __u32 line)
{
	const struct pd_block *block = PD_IS_ANNEX_LINE(line) ? pd_annex_of(lines->block) : lines->block;

	line &= ~PD_ANNEX_LINE;
	return line < block->lines ? block + line : NULL;
}

PD_INLINE const void *pd_own_line(pd_table table, __u32 line)
{
	return pd_lines_at(&(struct pd_lines){(const struct pd_block *)(uintptr_t)table}, line);
}

PD_INLINE long pd_copy(void *to, __u32 length, __u64 from)
{
	if (length)
		memcpy(to, (const void *)(uintptr_t)from, length);
	return 0;
}

/* Here a text's length is always known. */
#define pd_copy_text pd_copy

PD_INLINE bool pd_copy_piece(struct pd_piece *piece, __u64 length, __u64 from)
{
	return !pd_copy(piece, length, from);
}

#define PD_LOOP_BODY_CHANGING(name, type, state, changing) static inline long name(type *state)
#define PD_LOOP_BODY_OVER(name, type, state) static inline long name(type *state)
#define PD_LOOP_OVER PD_LOOP
#define PD_LOOP(limit, name, state) \
	for (__u64 pd_turn = 0; pd_turn < (limit) && !name(state); pd_turn++) { \
	}

/* NOLINTEND(bugprone-macro-parentheses) */

#endif

#define PD_LOOP_BODY(name, type, state) PD_LOOP_BODY_CHANGING(name, type, state, state)

/* NULL if it cannot be read. */
PD_INLINE const void *pd_line(pd_table table, __u32 line)
{
	struct pd_lines lines;

	return pd_lines_open(&lines, table) ? pd_lines_at(&lines, line) : NULL;
}

#define PD_MIX 0x9e3779b97f4a7c15ULL

PD_INLINE __u64 pd_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * PD_MIX;
	return hash ^ hash >> 32;
}

#endif
