/* SPDX-License-Identifier: GPL-2.0-only */
/* What an exec does to the programs that a task has entered, and what keeps a program's gains to itself. */
#ifndef PADDOCK_CORE_PROGRAM_ENTRY_H
#define PADDOCK_CORE_PROGRAM_ENTRY_H

#include "bpf-lsm/core/open_files.h"

/* Drops what an exec that failed had prepared. Returns false if that could not be done. */
PD_INLINE bool pd_begin_exec(void)
{
	struct task_struct *task = pd_trusted_current();
	struct pd_task_programs *stored =
	        pd_has_storage(task) ? bpf_task_storage_get(&entered_programs, task, NULL, 0) : NULL;

	if (!stored && pd_image_has(PD_BLOCK_HAS_PROGRAMS) && !pd_find_programs(task, &stored))
		return false;
	if (stored) {
		stored->current = pd_entered_by(task, stored);
		stored->next_counts = false;
		stored->next = (struct pd_entered){.exec_id = task->self_exec_id + 1,
		                                   .count = stored->current.count};
	}
	return true;
}

PD_INLINE void pd_end_exec(void)
{
	struct task_struct *task = pd_trusted_current();
	struct pd_task_programs *stored =
	        pd_has_storage(task) ? bpf_task_storage_get(&entered_programs, task, NULL, 0) : NULL;

	if (stored)
		stored->next_counts = true;
}

/* After the file has been matched: the number of the program that it is, or 0. */
PD_FUNCTION int pd_program_of_file(const struct pd_check *check)
{
	if (!check)
		return 0;
	return pd_evaluate_match(pd_instance_table(&check->subject), &check->match, PD_EXECUTE,
	                         PD_MAY_EXECUTE, (struct pd_domain){0})
	        .entered;
}

enum pd_entry_result {
	PD_ENTRY_PLAIN,
	PD_ENTRY_REFUSED, /* the match says why */
	PD_ENTRY_GAINS,
};

/* Notes that the exec, if it succeeds, enters the program. */
PD_FUNCTION int pd_enter_program(struct pd_check *check, __u32 number, bool is_steered)
{
	struct task_struct *task = pd_trusted_current();
	const struct pd_program *program;
	struct pd_task_programs *stored;
	const struct pd_block *block;
	struct pd_lines lines;
	__u64 place;

	if (!check)
		return PD_ENTRY_PLAIN;
	if (!(block = pd_lines_open(&lines, pd_instance_table(&check->subject))) ||
	    !(program = pd_program_in(&lines, block, number - 1)))
		return pd_match_fail(check, PD_BY_UNREADABLE);
	if (program->gains && is_steered)
		return pd_match_fail(check, PD_BY_TRACED_PROGRAM);
	stored = bpf_task_storage_get(&entered_programs, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!stored)
		return pd_match_fail(check, PD_BY_MAP_FULL);
	PD_ROLLED
	for (place = 0;
	     place < PD_MAX_ENTERED && place < stored->next.count && stored->id[place] != program->id;)
		place++;
	place = pd_unknown(place);
	/* Audit mode must not take the places that an enforcing boundary needs. */
	if (place >= PD_MAX_ENTERED ||
	    (place == stored->next.count && pd_only_audits(check) && place >= PD_MAX_ENTERED / 2))
		return pd_match_fail(check, PD_BY_TOO_MANY_PROGRAMS);
	stored->id[place % PD_MAX_ENTERED] = program->id;
	stored->next.exec_id = task->self_exec_id + 1;
	stored->next.count += place == stored->next.count;
	stored->next.running |= 1 << place;
	if (!program->gains || pd_only_audits(check))
		return PD_ENTRY_PLAIN;
	stored->next.gains = true;
	return PD_ENTRY_GAINS;
}

_Static_assert(PD_ENTRY_REFUSED == true, "pd_match_fail() returns it");

#define PD_MAX_FILTERS_SEARCHED 32

/* Whether another task can answer this one's system calls in the kernel's place. */
PD_FUNCTION int pd_has_seccomp_listener(void)
{
	__u64 filter = HAS(task_struct, seccomp.filter)
	                       ? PEEK(task_struct, bpf_get_current_task(), seccomp.filter)
	                       : 0;

	PD_ROLLED
	for (int i = 0; filter && i < PD_MAX_FILTERS_SEARCHED && !PEEK(seccomp_filter, filter, notif); i++)
		filter = PEEK(seccomp_filter, filter, prev);
	return filter != 0;
}

/* Whether the rest of the instance could control the program, or choose the files that it finds. */
PD_INLINE bool pd_is_steered(const struct pd_check *check, const struct linux_binprm *exec)
{
	return exec->unsafe & (K_LSM_UNSAFE_SHARE | K_LSM_UNSAFE_PTRACE) || pd_has_seccomp_listener() ||
	       pd_made_namespace(check, pd_credentials_level(pd_current_credentials())) ||
	       PEEK(mount, check->mount, mnt_ns) != pd_own_namespace();
}

/* `is_known` is what pd_begin_exec() returned. A program that gains anything starts as a set-id one does. */
PD_INLINE bool pd_denies_entry(struct pd_check *check, struct linux_binprm *exec, bool is_known)
{
	pd_set_open_file(check, PD_EXECUTE, exec->file, PD_FULL_PATH);
	check->flags = PD_CHECK_EXEC;
	pd_for_each_instance(check, position) {
		int number, result;

		if (!pd_block_has(check, PD_BLOCK_HAS_PROGRAMS) || !pd_match_file(check))
			continue;
		if (!is_known)
			pd_match_fail(check, PD_BY_MAP_FULL);
		number = pd_program_of_file(check);
		/* A path that could not be followed now might be when the exec is checked, with no program
		 * entered. */
		result = number ? pd_enter_program(check, number, pd_is_steered(check, exec))
		                : check->match.failure != 0;
		if (result == PD_ENTRY_REFUSED)
			pd_enforce_for_task(check);
		else if (result == PD_ENTRY_GAINS)
			bpf_bprm_opts_set(exec, BPF_F_BPRM_SECUREEXEC);
	}
	return pd_is_denied(check);
}

PD_INLINE int pd_match_dump(struct pd_check *check)
{
	return pd_block_has(check, PD_BLOCK_HAS_PROGRAMS) && pd_match_fail(check, PD_BY_PROGRAM_DUMP);
}

/* The rest of the instance could make it crash, and read its memory from the file. */
PD_INLINE bool pd_is_dumping_gains(void)
{
	return !PD_BASIC && pd_current()->flags & K_PF_DUMPCORE && pd_may_have_gained(pd_trusted_current());
}

#endif
