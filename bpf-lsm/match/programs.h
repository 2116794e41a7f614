/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a boundary's programs by their IDs. */
#ifndef PADDOCK_MATCH_PROGRAMS_H
#define PADDOCK_MATCH_PROGRAMS_H

#include "bpf-lsm/match/evaluate.h"

#define PD_PROGRAMS_A_LINE (PD_LINE / sizeof(struct pd_program))

/* Of a block that has programs. NULL if it cannot be read. */
PD_INLINE const struct pd_program *pd_program_in(const struct pd_lines *lines, const struct pd_block *block,
                                                 __u32 slot)
{
	const struct pd_program *line =
	        pd_lines_at(lines, block->programs + slot % PD_PROGRAM_SLOTS / PD_PROGRAMS_A_LINE);

	return line ? &line[slot % PD_PROGRAMS_A_LINE] : NULL;
}

/* Adds a program that the task has entered, if it is one of this block's. */
PD_INLINE void pd_domain_add(struct pd_domain *domain, const struct pd_lines *lines,
                             const struct pd_block *block, __u64 id, bool is_running)
{
	__u32 slot = PD_PROGRAM_SLOT(id, block->program_seed);
	const struct pd_program *program = pd_program_in(lines, block, slot);

	if (!program || program->id != id)
		return;
	domain->denying |= 1ULL << slot;
	if (is_running) {
		domain->running = 1 + slot;
		domain->waived = program->waived;
	}
}

#endif
