/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Entry passes, the one exemption from a boundary. A launcher must set a workload up from inside its cgroup,
 * so a task that came from outside is excused there until it executes the workload. A pass
 *
 *   is given      to each child of PID 1, and to a task that executes a container runtime
 *   is inherited  by forks and threads
 *   lapses        at the next exec, unless the launcher only executes itself again
 *   excuses       only in instances that the task was not in when the pass was given
 */
#ifndef PADDOCK_CORE_PASSES_H
#define PADDOCK_CORE_PASSES_H

#include "bpf-lsm/abi/launchers.h"
#include "bpf-lsm/core/mount_cache.h"

/* Whether or not it still counts. Most tasks have no storage at all, and testing for that spares a call. */
PD_INLINE struct pd_pass *pd_stored_pass(struct task_struct *task)
{
	return task->bpf_storage ? bpf_task_storage_get(&passes, task, NULL, 0) : NULL;
}

PD_INLINE bool pd_pass_counts(const struct pd_pass *pass, const struct task_struct *task)
{
	return pass->held && pass->exec_id == task->self_exec_id;
}

PD_INLINE struct pd_pass *pd_valid_pass(struct task_struct *task)
{
	struct pd_pass *pass = pd_stored_pass(task);

	return pass && pd_pass_counts(pass, task) ? pass : NULL;
}

/* Whether the current task's pass excuses it in the instance, whose top cgroup has this ID. */
PD_INLINE bool pd_is_excused(const struct pd_check *check, __u64 top_id)
{
	const struct pd_pass *pass = pd_valid_pass(pd_current());
	__u64 index;

	if (!pass || check->flags & PD_CHECK_NO_TASK || (check->flags & PD_CHECK_EXEC && !pass->survives))
		return false;
	index = PD_INSTANCE_LEVEL(check->subject.instance) - 1;
	PD_CHECKED_HERE(index);
	return index < PD_MAX_LEVELS && pass->ancestors[index] != top_id;
}

/*
 * On 6.1 a look-up finds nothing while the storage is busy, and asking to create tells that from "no pass".
 * Later kernels always look. There the request could only do harm, since its allocation may fail.
 */
PD_INLINE bool pd_may_hold_pass(struct task_struct *task)
{
	const struct pd_pass *pass;

	if (pd_has_bpf_of_6_2() || !task->bpf_storage)
		return pd_valid_pass(task);
	pass = bpf_task_storage_get(&passes, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	return !pass || pd_pass_counts(pass, task);
}

/* The peer that a traced task counts as. Whoever controlled a holder would have its pass, so that is unknown.
 */
PD_INLINE __u64 pd_traced_cgroup(struct task_struct *task)
{
	return pd_may_hold_pass(task) ? 0 : pd_task_cgroup(task);
}

/* Spares nearly every exec on the host a walk. */
PD_INLINE bool pd_may_be_launcher(const struct file *file)
{
	__u32 start = 0;

	if (file->f_inode->i_uid.val)
		return false;
	bpf_probe_read_kernel(&start, sizeof(start), file->f_path.dentry->d_name.name);
#define PD_STARTS_LIKE(name) start == PD_FOUR_BYTES(name) ||
	return PD_RUNTIME_NAMES(PD_STARTS_LIKE) start == PD_FOUR_BYTES(PD_EXECUTOR_NAME);
#undef PD_STARTS_LIKE
}

/* After pd_locate(), in the index block. Only a path under the host's own root names a launcher. */
PD_FUNCTION __u32 pd_match_launcher(struct pd_check *check)
{
	if (!check)
		return 0;
	pd_walk_views(&(struct pd_walk){0}, check);
	if (check->location.failure || check->location.flags & PD_LOCATION_FOREIGN ||
	    !(check->location.flags & PD_LOCATION_HOST_ROOT))
		return 0;
	return check->location.view[PD_VIEW_VISIBLE].summary.allowed;
}

/* A set of enum pd_launcher. The stack holds only one check, so the caller lends its own as `room`. */
PD_INLINE __u32 pd_launcher_type(struct pd_check *room, const struct file *file)
{
	__u32 generation = pd_generation();

	if (!generation || !pd_may_be_launcher(file))
		return 0;
	*room = (struct pd_check){
	        .subject = {.generation = generation, .instance = pd_index_table(generation)}};
	pd_set_file(room, PD_EXECUTE, pd_address(file->f_path.mnt), pd_address(file->f_path.dentry));
	pd_locate(room);
	return pd_match_launcher(room);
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

/* Before an exec is checked: decides whether the current task's pass will outlast it. */
PD_INLINE void pd_pass_before_exec(struct pd_check *room, const struct file *file)
{
	struct pd_pass *pass = pd_valid_pass(pd_current());

	if (pass)
		pass->survives = pd_pass_survives(room, pass, file);
}

/* The exec has counted in self_exec_id by now, so the pass has lapsed unless this renews it. */
PD_INLINE void pd_pass_after_exec(const struct linux_binprm *program)
{
	struct task_struct *task = pd_current();
	struct pd_pass *pass = pd_stored_pass(task);
	struct pd_check room;

	if (pass && pass->held) {
		/* During an upgrade, the other build's program may have been here. */
		if (pass->exec_id == task->self_exec_id)
			return;
		if (pass->survives && pass->exec_id + 1 == task->self_exec_id) {
			pass->exec_id++;
			pass->survives = false;
			/* A runtime may execute itself any number of times, and systemd its executor once. */
			pass->launcher &= PD_LAUNCHER_RUNTIME;
			return;
		}
		pass->held = false;
	}
	if (pd_launcher_type(&room, program->file) & PD_LAUNCHER_RUNTIME)
		pd_issue_pass(bpf_task_storage_get(&passes, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE),
		              PD_LAUNCHER_RUNTIME);
}

/* If there is no memory for the child's pass, it has none, and is confined as any other task is. */
PD_INLINE void pd_pass_at_fork(struct task_struct *child, bool is_thread)
{
	struct task_struct *task = pd_current();
	const struct pd_pass *held = pd_valid_pass(task);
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
