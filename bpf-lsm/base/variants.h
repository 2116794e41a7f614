/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The programs are built four times, and the loader chooses. The verifier could drop what is not needed, but
 * it copies the whole program for each stretch that it drops, and Linux 6.1 keeps every function.
 *
 *   PD_BASIC     leaves out what only boundaries with PD_EXTENDED_FLAGS need
 *   PD_FOR_6_1   is for kernels that lack bpf_rdonly_cast
 */
#ifndef PADDOCK_BASE_VARIANTS_H
#define PADDOCK_BASE_VARIANTS_H

#include "bpf-lsm/abi/tables.h"

/* A policy with any of these needs the extended programs. */
#define PD_EXTENDED_FLAGS \
	(PD_BLOCK_LEARNS_NAMES | PD_BLOCK_JUDGES_NAMES | PD_BLOCK_HAS_PROGRAMS | PD_BLOCK_USER_NAMESPACES | \
	 PD_BLOCK_KNOWS_USERS)

#ifndef PD_BASIC
#define PD_BASIC 0
#endif
#ifndef PD_FOR_6_1
#define PD_FOR_6_1 0
#endif

/* Of a set of block flags, those that these programs can meet. */
#define PD_BUILT(flags) (PD_BASIC ? (flags) & ~PD_EXTENDED_FLAGS : (flags))

/* A PD_FUNCTION that has nothing to do without those flags, and so vanishes from the basic programs. */
#if PD_BASIC
#define PD_EXTENDED_FUNCTION PD_INLINE
#else
#define PD_EXTENDED_FUNCTION PD_FUNCTION
#endif

#endif
