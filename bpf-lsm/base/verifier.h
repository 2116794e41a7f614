/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Everything that is there only to get the programs past the verifier. Each says what goes wrong without it,
 * and on which kernel, so that it can go when that kernel does.
 */
#ifndef PADDOCK_BASE_VERIFIER_H
#define PADDOCK_BASE_VERIFIER_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names to declare */

#define PD_INLINE static __always_inline

/*
 * A global function. It is verified once for each program, not once for each call, and starts a new stack
 * frame. It takes no kernel or map pointer, must test its other pointers for NULL, and cannot return void. In
 * each program that calls it, it takes as much kernel memory as 400 inlined instructions.
 */
#define PD_FUNCTION __noinline

/* Unrolling would only make the programs larger. */
#define PD_ROLLED _Pragma("nounroll")

/*
 * Goes before a bounds check. Without it, clang drops a check that it can prove, or makes it on one copy of
 * the value and indexes with another. Every kernel's verifier then finds the index unbounded.
 */
#define PD_CHECKED_HERE(index) barrier_var(index)

/* value = min(value, limit), written out because clang's own form leaves the verifier an unbounded copy. */
#define PD_CLAMP(value, limit) asm volatile("if %0 <= %1 goto +1\n\t%0 = %1" : "+r"(value) : "i"(limit))

/*
 * Makes the compiler load values again from the structure that holds them, where it would spill copies to the
 * stack. A chain of calls has 512 bytes in all, and 6.1 rounds each frame up to 32.
 */
#define PD_SAVE_STACK() barrier()

/* A pointer as a number, which is all that a global function may be given. Negating it drops its type. */
PD_INLINE __u64 pd_address(const void *pointer)
{
	__u64 number = (__u64)pointer;

	asm volatile("%0 = -%0\n\t%0 = -%0" : "+r"(number));
	return number;
}

/*
 * The same number, of which the verifier knows nothing. Paths that differ only in this number then look
 * alike, and it follows just one of them. It mixes the frame's address in and out again, since from 6.17 on
 * the verifier can follow mere arithmetic.
 */
PD_INLINE __u64 pd_unknown(__u64 number)
{
	__u64 unknown;

	asm volatile("%1 = r10\n\t%1 = -%1\n\t%0 ^= %1\n\t%0 ^= %1" : "+r"(number), "=&r"(unknown));
	return number;
}

/* 6.12 takes a hook's arguments never to be NULL, and removes a plain test. Other kernels demand one. */
PD_INLINE bool pd_is_present(const void *argument)
{
	return pd_address(argument) && argument;
}

/*
 * Makes the verifier forget what it knows of an object on the stack, and leaves the object as it is.
 *
 * A store at an offset that the verifier does not know could hit any byte, so it marks them all as unknown.
 * This stores the first byte over itself, at an offset that is 0 when the program runs but that the verifier
 * takes for anything below `size`. The offset comes from the object's own address. A kernel address starts
 * with eight ones, so the top byte of its negation is 0, while to the verifier that byte is 0 to 255; the
 * rest scales it to the object. It is assembly because clang would see through it.
 *
 * Loops on 6.1 are correct only because of this: see PD_LOOP_BODY_CHANGING. Anywhere else it just lets the
 * verifier merge paths, as pd_unknown() does.
 */
PD_INLINE void pd_forget(void *object, __u32 size)
{
	volatile __u8 *bytes = object;
	__u64 zero = (__u64)object;

	asm volatile("%0 = -%0\n\t"
	             "%0 >>= 56\n\t"
	             "%0 *= %1\n\t"
	             "%0 >>= 8"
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
 * The same loop body, by way of the stack. Before it verifies, 7.3 analyses a body anew for each chain of
 * calls that leads to its loop. If it cannot tell which body that is, it takes the loop to read the whole
 * stack, and analyses the body once.
 */
PD_INLINE void *pd_unknown_body(void *body)
{
	void *volatile copy = body;

	return copy;
}

/*
 * Defines one turn of a bpf_loop(), which returns true to stop. All that it changes must be in `changing`,
 * which may hold only numbers.
 *
 * 6.1 verifies a callback as if it ran once. It then deletes the branches that the first turn cannot take,
 * and those after the loop that one turn cannot lead to, so the program silently does something else. 6.7
 * mended that ("bpf: verify callbacks as if they are called unknown number of times"), and now follows turn
 * after turn until the state repeats. Forgetting the state before and after each turn keeps the first kind of
 * verifier correct, and the second short.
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
#define PD_LOOP(limit, name, state) (name##_forget(state), bpf_loop(limit, pd_unknown_body(name), state, 0))

/*
 * The same, for a state that is unknown already: one in a map, or behind a global function's argument. A long
 * body needs that. 7.3 merges few paths within a loop, and would follow every combination of what they have
 * left on the stack.
 */
#define PD_LOOP_BODY_OVER(name, type, state) \
	static __always_inline long name##_body(type *state); \
	static long name(__u64 iteration, type **pointer) \
	{ \
		return name##_body(*pointer); \
	} \
	static __always_inline long name##_body(type *state)
#define PD_LOOP_OVER(limit, name, state) bpf_loop(limit, name, &(typeof(state)){state}, 0)

/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * One of a program's two results. The verifier checks that a result is in the hook's range, which it can do
 * for a constant. The barrier keeps clang from turning the choice into arithmetic.
 */
PD_INLINE int pd_either(bool condition, int if_true, int if_false)
{
	if (!condition)
		return if_false;
	barrier();
	return if_true;
}

#endif
