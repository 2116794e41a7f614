/* SPDX-License-Identifier: GPL-2.0-only */
/* exec and fork: the `execute` verb, and the moments at which entry passes change. */
#ifndef PADDOCK_HOOKS_LAUNCH_H
#define PADDOCK_HOOKS_LAUNCH_H

#include "bpf-lsm/core/interpreters.h"
#include "bpf-lsm/core/layers.h"
#include "bpf-lsm/core/open_files.h"
#include "bpf-lsm/core/pass_changes.h"
#include "bpf-lsm/core/program_entry.h"

PD_INLINE bool pd_is_elf(const struct linux_binprm *program)
{
	return pd_peek(pd_address(program) + OFFSET(linux_binprm, buf), sizeof(__u32)) ==
	       PD_FOUR_BYTES("\177ELF");
}

/* Runs for the file, then for each of its `#!` interpreters. */
SEC("lsm/bprm_check_security")
int BPF_PROG(pd_bprm_check, const struct linux_binprm *program)
{
	const struct file *file = program->file;
	struct pd_check check;

	pd_pass_before_exec(&check, program);
	if (!pd_check_begin_fast(&check))
		return 0;
	check.flags = PD_CHECK_EXEC;
	if (pd_denies_open_file(&check, PD_EXECUTE, file) ||
	    pd_denies_code_in_layer(&check, PD_EXECUTE, file))
		return pd_hook_result(true, K_EACCES);
	if (pd_is_elf(program))
		pd_expect_interpreter();
	return 0;
}

/*
 * Runs once, before the hook above. AT_EXECVE_CHECK, which interpreters use to ask whether a file may be
 * executed, stops here.
 */
SEC("lsm/bprm_creds_for_exec")
int BPF_PROG(pd_exec_check, struct linux_binprm *program)
{
	bool only_asks = HAS(linux_binprm, is_check) && BPF_CORE_READ_BITFIELD(program, is_check);
	bool is_known = PD_BASIC || only_asks || pd_begin_exec();
	struct pd_check check;

	if ((!only_asks && !pd_image_has(PD_BLOCK_HAS_PROGRAMS)) || !pd_check_begin(&check))
		return 0;
	if (!PD_BASIC && !only_asks)
		return pd_hook_result(pd_denies_entry(&check, program, is_known), K_EACCES);
	pd_set_open_file(&check, PD_EXECUTE, program->file, PD_FULL_PATH);
	return pd_hook_result(pd_denies(&check, pd_match_file) ||
	                              pd_denies_code_in_layer(&check, PD_EXECUTE, program->file),
	                      K_EACCES);
}

/* The exec can no longer fail, and the new program has yet to run. */
SEC("lsm/bprm_committed_creds")
int BPF_PROG(pd_bprm_committed, const struct linux_binprm *program)
{
	pd_stop_expecting_interpreter();
	if (!PD_BASIC)
		pd_end_exec();
	pd_pass_after_exec(program);
	return 0;
}

/* Every fork and new thread. */
SEC("lsm/task_alloc")
int BPF_PROG(pd_task_alloc, struct task_struct *child, unsigned long clone_flags)
{
	struct pd_check check;

	/* ENOSYS makes callers fall back to clone(2), and then to a move that has a path to check. */
	if (clone_flags & K_CLONE_INTO_CGROUP && pd_check_begin(&check) &&
	    pd_denies_clone_into_cgroup(&check))
		return pd_hook_result(true, K_ENOSYS);
	if (!pd_inherit_programs(child) && pd_check_begin(&check) && !pd_all_only_audit(&check))
		return pd_hook_result(true, K_ENOMEM);
	pd_pass_at_fork(child, clone_flags & K_CLONE_THREAD);
	return 0;
}

#endif
