/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs that a task has entered by executing their files. */
#ifndef PADDOCK_CORE_PROGRAMS_H
#define PADDOCK_CORE_PROGRAMS_H

#include "bpf-lsm/core/check.h"
#include "bpf-lsm/match/programs.h"

/*
 * Sets `*stored` to the task's storage, or NULL. Returns false if it cannot be told: on 6.1 a look-up finds
 * nothing while the storage is busy, and asking to create tells that from having none.
 */
PD_INLINE bool pd_find_programs(struct task_struct *task, struct pd_task_programs **stored)
{
	*stored = NULL;
	if (!pd_has_storage(task))
		return true;
	*stored = bpf_task_storage_get(&entered_programs, task, NULL,
	                               pd_has_bpf_of_6_2() ? 0 : BPF_LOCAL_STORAGE_GET_F_CREATE);
	return *stored || pd_has_bpf_of_6_2();
}

PD_INLINE struct pd_entered pd_entered_by(const struct task_struct *task,
                                          const struct pd_task_programs *stored)
{
	struct pd_entered entered = stored->next.exec_id && stored->next.exec_id <= task->self_exec_id
	                                    ? stored->next
	                                    : stored->current;

	if (entered.exec_id != task->self_exec_id)
		entered.running = entered.gains = 0;
	return entered;
}

/* For the current task, in the instance in hand. On doubt it has every program's denies, and gains nothing.
 */
PD_EXTENDED_FUNCTION int pd_find_domain(const struct pd_check *check, struct pd_domain *domain)
{
	struct pd_task_programs *stored;
	const struct pd_block *block;
	struct pd_entered entered;
	struct pd_lines lines;

	if (PD_BASIC || !check || !domain)
		return 0;
	block = pd_lines_open(&lines, pd_instance_table(&check->subject));
	if (!block || !block->programs || check->flags & PD_CHECK_NO_TASK)
		return 0;
	if (!pd_find_programs(pd_trusted_current(), &stored))
		domain->denying = -1ULL;
	if (!stored)
		return 0;
	entered = pd_entered_by(pd_current(), stored);
	PD_ROLLED
	for (__u32 i = 0; i < PD_MAX_ENTERED && i < entered.count; i++)
		pd_domain_add(domain, &lines, block, stored->id[i], entered.running >> i & 1);
	return 0;
}

/* Whether the task is running a program that has more than the rest of its instance. */
PD_INLINE bool pd_may_have_gained(struct task_struct *task)
{
	struct pd_task_programs *stored;

	if (PD_BASIC || !pd_has_storage(task) || !pd_image_has(PD_BLOCK_HAS_PROGRAMS))
		return false;
	return !pd_find_programs(task, &stored) || (stored && pd_entered_by(task, stored).gains);
}

/* Returns false if the child cannot be given what its parent has, or that cannot be told. */
PD_INLINE bool pd_inherit_programs(struct task_struct *child)
{
	struct pd_task_programs *stored, *inherited;

	if (PD_BASIC || !pd_has_storage(pd_current()) || !pd_image_has(PD_BLOCK_HAS_PROGRAMS))
		return true;
	if (!pd_find_programs(pd_trusted_current(), &stored))
		return false;
	if (!stored || !pd_entered_by(pd_current(), stored).count)
		return true;
	inherited = bpf_task_storage_get(&entered_programs, child, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (inherited)
		*inherited = *stored;
	return inherited;
}

#endif
