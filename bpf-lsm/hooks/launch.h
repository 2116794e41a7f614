/* SPDX-License-Identifier: GPL-2.0-only */
/* exec and fork: the `execute` verb, and the entry passes that let a launcher set an instance up. */
#ifndef PADDOCK_HOOKS_LAUNCH_H
#define PADDOCK_HOOKS_LAUNCH_H

#include "bpf-lsm/hooks/cgroups.h"
#include "bpf-lsm/hooks/opens.h"

#define PD_FOUR_BYTES(a, b, c, d) ((__u32)(a) | (__u32)(b) << 8 | (__u32)(c) << 16 | (__u32)(d) << 24)

/* Spares nearly every exec on the host a walk. The launchers are listed in policy-compiler/tables/image.c. */
PD_INLINE bool pd_may_be_launcher(const struct file *file)
{
	__u32 start = 0;

	bpf_probe_read_kernel(&start, sizeof(start), file->f_path.dentry->d_name.name);
	return !file->f_inode->i_uid.val &&
	       (start == PD_FOUR_BYTES('r', 'u', 'n', 'c') || start == PD_FOUR_BYTES('c', 'r', 'u', 'n') ||
	        start == PD_FOUR_BYTES('y', 'o', 'u', 'k') || start == PD_FOUR_BYTES('s', 'y', 's', 't'));
}

/* After pd_locate(), in the index block. */
PD_FUNCTION __u32 pd_match_launcher(struct pd_check *check)
{
	if (!check)
		return 0;
	pd_walk_views(&(struct pd_walk){0}, check);
	if (check->place.failure ||
	    (check->place.flags & (PD_PLACE_HOST_ROOT | PD_PLACE_FOREIGN)) != PD_PLACE_HOST_ROOT)
		return 0;
	return check->place.view[PD_VIEW_VISIBLE].summary.allowed;
}

/* A set of enum pd_launcher. `check` is only room to work in. */
PD_INLINE __u32 pd_launcher_type(struct pd_check *check, const struct file *file)
{
	__u32 generation = pd_generation();

	if (!generation || !pd_may_be_launcher(file))
		return 0;
	*check = (struct pd_check){
	        .subject = {.generation = generation, .instance = pd_index_table(generation)}};
	pd_ask_file(check, PD_EXECUTE, pd_address(file->f_path.mnt), pd_address(file->f_path.dentry));
	pd_locate(&check->survey, check->mount);
	return pd_match_launcher(check);
}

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
	pass->survives = false;
	pass->held = true;
	return 0;
}

/* Runtimes run again from a memfd or a detached mount, so that a container cannot overwrite them. */
PD_INLINE bool pd_is_self_or_nameless(const struct file *file)
{
	const struct task_struct *task = pd_current();

	return file->f_inode == task->mm->exe_file->f_inode || !file->f_inode->i_nlink ||
	       PEEK(mount, pd_mount_of(pd_address(file->f_path.mnt)), mnt_ns) != (__u64)task->nsproxy->mnt_ns;
}

PD_INLINE bool pd_pass_survives(struct pd_check *room, const struct pd_pass *pass, const struct file *file)
{
	const struct task_struct *task = pd_current();

	if (pass->mount_namespace != (__u64)task->nsproxy->mnt_ns ||
	    pass->root != (__u64)task->fs->root.dentry)
		return false;
	if (pass->launcher == PD_LAUNCHER_RUNTIME)
		return pd_is_self_or_nameless(file);
	return pass->launcher == PD_LAUNCHER_EXECUTOR && pd_launcher_type(room, file) & PD_LAUNCHER_EXECUTOR;
}

/* Runs for the file, then for each of its `#!` interpreters. */
SEC("lsm/bprm_check_security")
int pd_bprm_check(const __u64 *context)
{
	const struct linux_binprm *program = ARGUMENT(const struct linux_binprm *, 0);
	struct pd_pass *pass = pd_valid_pass(pd_current());
	const struct file *file = program->file;
	struct pd_check check;
	__u32 magic = 0;
	__u64 *slot;

	if (pass)
		pass->survives = pd_pass_survives(&check, pass, file);
	if (!pd_begin(&check))
		return 0;
	check.flags = PD_CHECK_EXEC;
	if (pd_ask_open_file(&check, PD_EXECUTE, file, true) && pd_denies(&check, pd_judge_file))
		return pd_result(true, K_EACCES);
	bpf_core_read(&magic, sizeof(magic), &program->buf);
	slot = pd_loading_slot();
	if (slot && magic == PD_FOUR_BYTES(0x7f, 'E', 'L', 'F'))
		*slot = bpf_get_current_task();
	return 0;
}

/* The exec has counted in self_exec_id by now, so the pass has lapsed unless this renews it. */
SEC("lsm/bprm_committed_creds")
int pd_bprm_committed(const __u64 *context)
{
	struct task_struct *task = pd_current();
	struct pd_pass *pass = task->bpf_storage ? bpf_task_storage_get(&passes, task, NULL, 0) : NULL;
	struct pd_check room;

	pd_stop_loading();
	if (pass && pass->held) {
		/* During an upgrade, the other build's program may have been here. */
		if (pass->exec_id == task->self_exec_id)
			return 0;
		if (pass->survives && pass->exec_id + 1 == task->self_exec_id) {
			pass->exec_id++;
			pass->survives = false;
			pass->launcher &= PD_LAUNCHER_RUNTIME;
			return 0;
		}
		pass->held = false;
	}
	if (pd_launcher_type(&room, ARGUMENT(const struct linux_binprm *, 0)->file) & PD_LAUNCHER_RUNTIME)
		pd_issue_pass(bpf_task_storage_get(&passes, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE),
		              PD_LAUNCHER_RUNTIME);
	return 0;
}

SEC("lsm/task_alloc")
int pd_task_alloc(const __u64 *context)
{
	struct task_struct *child = ARGUMENT(struct task_struct *, 0), *task = pd_current();
	const struct pd_pass *held = pd_valid_pass(task);
	struct pd_pass *given;

	if (context[1] & K_CLONE_INTO_CGROUP && pd_denies_clone_into_cgroup())
		return pd_result(true, K_ENOSYS);
	if (!held && (task->tgid != 1 || context[1] & K_CLONE_THREAD))
		return 0;
	given = bpf_task_storage_get(&passes, child, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (given && held)
		*given = *held;
	else
		pd_issue_pass(given, PD_LAUNCHER_EXECUTOR);
	return 0;
}

#endif
