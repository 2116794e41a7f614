/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sequence counts for shared entries. Programs can be preempted, so an entry has a number that is odd while
 * it is written. Nobody waits: a writer that loses gives up, and a reader that sees a change works the answer
 * out.
 */
#ifndef PADDOCK_BASE_SEQCOUNT_H
#define PADDOCK_BASE_SEQCOUNT_H

#include "bpf-lsm/base/kernel.h"

/*
 * Orders the loads and stores on either side. docs/architecture.md lists where, and why nowhere else.
 *
 * BPF has no fence, but arm64's JIT makes an exchange fully ordered, and a word of the stack is one that no
 * other processor wants. x86-64 keeps loads in order, and stores too, so there only the compiler is told.
 */
#ifdef __TARGET_ARCH_arm64
#define PD_FENCE() \
	({ \
		volatile __u64 word = 0; \
\
		barrier(); \
		__sync_lock_test_and_set(&word, 0); \
		barrier(); \
	})
#else
#define PD_FENCE() barrier()
#endif

/* A compare-and-swap that succeeds is a fence. */
PD_INLINE bool pd_seq_try_write(__u64 *sequence)
{
	__u64 even = READ_ONCE(*sequence) & ~1ULL;

	return __sync_val_compare_and_swap(sequence, even, even + 1) == even;
}

PD_INLINE void pd_seq_write_end(__u64 *sequence)
{
	PD_FENCE();
	WRITE_ONCE(*sequence, *sequence + 1);
}

/* If a write is under way, the result is a number that the count never has again. */
PD_INLINE __u64 pd_seq_read_begin(const __u64 *sequence)
{
	__u64 even = READ_ONCE(*sequence) & ~1ULL;

	PD_FENCE();
	return even;
}

PD_INLINE bool pd_seq_read_is_valid(const __u64 *sequence, __u64 begun)
{
	PD_FENCE();
	return READ_ONCE(*sequence) == begun;
}

#endif
