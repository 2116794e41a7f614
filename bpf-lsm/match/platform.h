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

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names to declare */

#ifdef __bpf__

#include "bpf-lsm/base/maps.h"

#define PD_INLINE static __always_inline
/*
 * Verified once for each program, not once for each call. It must check its pointers for NULL. In each
 * program that calls it, it takes as much kernel memory as 400 inlined instructions; so does the body of a
 * loop.
 */
#define PD_FUNCTION __noinline
#define PD_ROLLED _Pragma("nounroll")

PD_INLINE pd_table pd_table_at(__u32 generation, __u32 first_line)
{
	return (__u64)(generation & 1) << 32 | first_line;
}

PD_INLINE void *pd_element(void *array, __u32 index)
{
	return bpf_map_lookup_elem(array, &index);
}

PD_INLINE const void *pd_line(pd_table table, __u32 line)
{
	void *image = pd_element(&tables, table >> 32);

	return image ? pd_element(image, (__u32)table + line) : NULL;
}

/* Written out, since a compiler may test one copy of the value and use another, which the verifier rejects.
 */
#define PD_CLAMP(value, limit) asm volatile("if %0 <= %1 goto +1\n\t%0 = %1" : "+r"(value) : "i"(limit))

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
 * Makes the verifier forget what it knows of an object on the stack, by storing its first byte at an offset
 * that could be any. The offset is 0, since a kernel address starts with eight ones.
 */
PD_INLINE void pd_forget(void *object, __u32 size)
{
	volatile __u8 *bytes = object;
	__u64 zero = (__u64)object;

	asm volatile("%0 = -%0\n\t%0 >>= 56\n\t%0 *= %1\n\t%0 >>= 8"
	             : "+r"(zero)
	             : "r"((__u64)size)
	             : "memory");
	bytes[zero] = bytes[0] | zero;
	barrier();
}

#define PD_FORGET(pointer) \
	({ \
		_Static_assert(sizeof(*(pointer)) <= 256, "its end would be remembered"); \
		pd_forget(pointer, sizeof(*(pointer))); \
	})

/*
 * Defines the body of a loop, which returns true to stop.
 *
 * Before 6.7 the verifier runs a callback once, and removes the branches that this one run cannot take; since
 * then it runs it until the state repeats. An unknown state keeps the first correct and the second short. So
 * all that the body changes must be in `changing`, which may hold only numbers.
 */
#define PD_LOOP_BODY_CHANGING(name, type, state, changing) \
	static __always_inline void name##_forget(type *state) \
	{ \
		PD_FORGET(changing); \
	} \
	static __always_inline long name##_body(type *state); \
	static long name(__u64 iteration, type *state) \
	{ \
		long stop = name##_body(state); \
\
		name##_forget(state); \
		return stop; \
	} \
	static __always_inline long name##_body(type *state)
#define PD_LOOP(limit, name, state) (name##_forget(state), bpf_loop(limit, name, state, 0))

/* The same, for a state that is in a map, and so is unknown already. */
#define PD_LOOP_BODY_OVER(name, type, state) \
	static __always_inline long name##_body(type *state); \
	static long name(__u64 iteration, type **pointer) \
	{ \
		return name##_body(*pointer); \
	} \
	static __always_inline long name##_body(type *state)
#define PD_LOOP_OVER(limit, name, state) bpf_loop(limit, name, &(typeof(state)){state}, 0)

#else

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PD_INLINE static inline
#define PD_FUNCTION static inline
#define PD_ROLLED
#define PD_CLAMP(value, limit) ((value) = (value) < (limit) ? (value) : (limit))

PD_INLINE const void *pd_line(pd_table table, __u32 line)
{
	const struct pd_block *block = (const struct pd_block *)(uintptr_t)table;

	return line < block->lines ? block + line : NULL;
}

PD_INLINE long pd_copy(void *to, __u32 length, __u64 from)
{
	if (length)
		memcpy(to, (const void *)(uintptr_t)from, length);
	return 0;
}

/* Here a text's length is always known. */
#define pd_copy_text pd_copy

#define PD_LOOP_BODY_CHANGING(name, type, state, changing) static inline long name(type *state)
#define PD_LOOP(limit, name, state) \
	for (__u64 pd_turn = 0; pd_turn < (limit) && !name(state); pd_turn++) { \
	}

#endif

#define PD_LOOP_BODY(name, type, state) PD_LOOP_BODY_CHANGING(name, type, state, state)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Hides a value's origin, so that the compiler keeps a bounds check where the verifier can see it. */
#define PD_OPAQUE(value) __asm__ volatile("" : "+r"(value))

/* Makes the compiler read memory again, rather than keep what it had on the stack. */
#define PD_REREAD() __asm__ volatile("" : : : "memory")

#define PD_MIX 0x9e3779b97f4a7c15ULL

PD_INLINE __u64 pd_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * PD_MIX;
	return hash ^ hash >> 32;
}

#endif
