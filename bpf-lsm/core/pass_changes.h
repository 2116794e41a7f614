/* SPDX-License-Identifier: GPL-2.0-only */
/* When an entry pass is given, inherited, renewed and ended. */
#ifndef PADDOCK_CORE_PASS_CHANGES_H
#define PADDOCK_CORE_PASS_CHANGES_H

#include "bpf-lsm/core/launchers.h"
#include "bpf-lsm/core/passes.h"

/* Records where the current task stands. */
PD_FUNCTION int pd_issue_pass(struct pd_pass *pass, __u32 launcher)
{
	const struct task_struct *task = pd_current();
	__u64 cgroup = pd_task_cgroup(task), level = PEEK(cgroup, cgroup, level);

	if (!pass)
		return 0;
	PD_ROLLED
	for (__u64 i = 0; i < PD_MAX_LEVELS; i++)
		pass->ancestors[i] = i < level ? pd_cgroup_id(pd_ancestor(cgroup, i + 1)) : 0;
	pass->mount_namespace = pd_address(task->nsproxy->mnt_ns);
	pass->root = pd_address(task->fs->root.dentry);
	pass->exec_id = task->self_exec_id;
	pass->launcher = launcher;
	pass->survives = PD_PASS_LAPSES;
	pass->held = true;
	return 0;
}

PD_INLINE bool pd_is_own_program(const struct file *file)
{
	return file->f_inode == pd_current()->mm->exe_file->f_inode;
}

/* Runtimes run again from a memfd or a detached mount, so that a container cannot overwrite them. */
PD_INLINE bool pd_is_self_or_nameless(const struct file *file)
{
	const struct task_struct *task = pd_current();

	return pd_is_own_program(file) || !file->f_inode->i_nlink ||
	       PEEK(mount, pd_mount_of(pd_address(file->f_path.mnt)), mnt_ns) != (__u64)task->nsproxy->mnt_ns;
}

#define PD_OWN_DESCRIPTORS "/proc/self/fd/"

/* Whether the task chose the file by opening it, and not by a name that somebody else could redirect. */
PD_INLINE bool pd_executes_descriptor(const struct linux_binprm *program)
{
	char start[sizeof(PD_OWN_DESCRIPTORS)] = {0};

	bpf_probe_read_kernel_str(start, sizeof(start),
	                          (void *)PEEK(linux_binprm, pd_address(program), filename));
	return PD_IS_TEXT(start, PD_OWN_DESCRIPTORS);
}

/*
 * PID 1 holds its executor open, so the file may have lost its path, and it may be PID 1's own program. That
 * is `systemd --user` too, which is executed by name.
 */
PD_INLINE bool pd_executes_executor(struct pd_check *room, const struct linux_binprm *program)
{
	const struct file *file = program->file;

	if (pd_is_roots(file) && pd_executes_descriptor(program) &&
	    (pd_is_own_program(file) || pd_is_named_like_executor(pd_mount_of(pd_address(file->f_path.mnt)),
	                                                          pd_address(file->f_path.dentry))))
		return true;
	return pd_launcher_types(room, file, PD_LAUNCHER_EXECUTOR);
}

/*
 * Whether the runtime forked this task from inside the container, and still waits there. The workload itself,
 * and whatever `exec` starts, have their parent outside. A fork shares its parent's open program.
 */
PD_INLINE bool pd_is_runtimes_helper(void)
{
	const struct task_struct *task = pd_current();
	__u64 parent = PEEK(task_struct, pd_address(task), real_parent);

	return PEEK(mm_struct, PEEK(task_struct, parent, mm), exe_file) == pd_address(task->mm->exe_file) &&
	       PEEK(nsproxy, PEEK(task_struct, parent, nsproxy), mnt_ns) ==
	               pd_address(task->nsproxy->mnt_ns) &&
	       PEEK(css_set, PEEK(task_struct, parent, cgroups), dfl_cgrp) == pd_task_cgroup(task);
}

/* Returns an enum pd_pass_fate. Each of an exec's files is asked about: a script, and then its interpreter.
 */
PD_INLINE __u8 pd_pass_fate(struct pd_check *room, const struct pd_pass *pass,
                            const struct linux_binprm *program)
{
	const struct task_struct *task = pd_current();
	const struct file *file = program->file;
	bool is_hook = pass->launcher == PD_LAUNCHER_HOOK;

	/* slurmstepd executes itself on the way to a task's prolog, with the user's environment. */
	if (pass->launcher == PD_LAUNCHER_SUPERVISOR)
		return PD_PASS_LAPSES;
	/* So it is for the workload, and for a startContainer hook. */
	if (!is_hook && pass->root != (__u64)task->fs->root.dentry)
		return PD_PASS_LAPSES;
	if (is_hook) {
		/* NVIDIA's executes itself in new namespaces, and then a sealed copy of the host's ldconfig.
		 */
		if (pd_is_own_program(file) || (!file->f_inode->i_nlink && pd_executes_descriptor(program)))
			return PD_PASS_STAYS;
	} else if (pass->mount_namespace == (__u64)task->nsproxy->mnt_ns) {
		bool stays = pass->launcher == PD_LAUNCHER_RUNTIME
		                     ? pd_is_self_or_nameless(file)
		                     : pass->launcher == PD_LAUNCHER_EXECUTOR &&
		                               pd_executes_executor(room, program);

		return stays ? PD_PASS_STAYS : PD_PASS_LAPSES;
	} else if (pass->launcher != PD_LAUNCHER_RUNTIME || !pd_is_runtimes_helper()) {
		return PD_PASS_LAPSES;
	}
	if (!pd_is_hook_file(file))
		return PD_PASS_LAPSES;
	return is_hook ? PD_PASS_STAYS : PD_PASS_GOES_TO_HOOK;
}

/* Before an exec is checked: decides whether the current task's pass will outlast it. */
PD_INLINE void pd_pass_before_exec(struct pd_check *room, const struct linux_binprm *program)
{
	struct pd_pass *pass = pd_own_pass();
	__u64 address = pd_address(program);

	if (!pass)
		return;
	/* The host's interpreter must not lend the pass to the image's script. */
	if (pass->survives || PEEK(linux_binprm, address, interp) == PEEK(linux_binprm, address, filename))
		pass->survives = pd_pass_fate(room, pass, program);
}

PD_INLINE void pd_renew_pass(struct pd_pass *pass)
{
	if (pass->survives == PD_PASS_GOES_TO_HOOK) {
		const __u32 *taints = pd_hook_taints();

		pass->launcher = PD_LAUNCHER_HOOK;
		pass->taints = taints ? *taints : 0;
	}
	/* Runtimes and hooks may execute any number of times, and systemd its executor once. */
	pass->launcher &= ~PD_LAUNCHER_EXECUTOR;
	pass->survives = PD_PASS_LAPSES;
	pass->exec_id++;
}

/* The exec has counted in self_exec_id by now, so the pass has lapsed unless this renews it. */
PD_INLINE void pd_pass_after_exec(const struct linux_binprm *program)
{
	struct task_struct *task = pd_trusted_current();
	struct pd_pass *pass = pd_stored_pass(task);
	struct pd_check room;
	__u32 types;

	if (pass && pass->held) {
		/* During an upgrade, the other build's program may have been here. */
		if (pass->exec_id == task->self_exec_id)
			return;
		if (pass->survives && pass->exec_id + 1 == task->self_exec_id) {
			pd_renew_pass(pass);
			return;
		}
		pass->held = false;
	}
	types = pd_launcher_types(&room, program->file, PD_LAUNCHERS_BY_EXEC);
	if (!pd_acts_as_root())
		types &= ~PD_LAUNCHER_SUPERVISOR;
	/* Of a file that is listed as both, the narrower pass. */
	if (types)
		pd_issue_pass(bpf_task_storage_get(&passes, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE),
		              types & PD_LAUNCHER_SUPERVISOR ?: PD_LAUNCHER_RUNTIME);
}

/*
 * Before a file is mapped as code. A hook may have the container's environment and directory, so the image
 * can name a library to preload. If 6.1 cannot say what pass the task holds, it is taken for a hook's.
 */
PD_INLINE void pd_pass_before_load(const struct file *file)
{
	struct task_struct *task = pd_trusted_current();
	struct pd_pass *pass;
	__u32 *taints;

	if (!pd_has_storage(task))
		return;
	pass = pd_look_up_pass(task);
	if (pass ? !pd_pass_counts(pass, task) || pass->launcher != PD_LAUNCHER_HOOK : pd_has_bpf_of_6_2())
		return;
	if (pd_is_own_program(file) || pd_is_hook_file(file))
		return;
	if (pass) {
		pass->held = false;
		pass = pd_stored_pass(task->group_leader);
	}
	if (pass) {
		pass->held = false;
		return;
	}
	taints = pd_hook_taints();
	if (taints)
		__sync_fetch_and_add(taints, 1);
}

/* If there is no memory for the child's pass, it has none, and is confined as any other task is. */
PD_INLINE void pd_pass_at_fork(struct task_struct *child, bool is_thread)
{
	struct task_struct *task = pd_trusted_current();
	const struct pd_pass *held = pd_own_pass();
	struct pd_pass *given;

	if (!held && (task->tgid != 1 || is_thread))
		return;
	given = bpf_task_storage_get(&passes, child, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (given && held)
		*given = *held;
	else
		pd_issue_pass(given, PD_LAUNCHER_EXECUTOR);
}

#endif
