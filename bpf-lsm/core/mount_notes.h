/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hooks for times, xattrs and ACLs get no mount. Their system calls first ask the mount for write access,
 * so it is noted there. The kernel skips a tracing program while another task is preempted inside it; then
 * the mount is known only if a single one could have been used.
 */
#ifndef PADDOCK_CORE_MOUNT_NOTES_H
#define PADDOCK_CORE_MOUNT_NOTES_H

#include "bpf-lsm/core/instances.h"
#include "bpf-lsm/core/mount_lists.h"
#include "bpf-lsm/core/system_calls.h"
#include "bpf-lsm/core/walk.h"

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64);
} noted_mounts SEC(".maps");

PD_INLINE void pd_note_mount(const struct vfsmount *mount)
{
	__u32 call = pd_system_call(), generation;
	const struct cgroup *cgroup;
	struct task_struct *task;
	__u64 *note;

	/* The commonest callers, whose own hooks have the mount. */
	if (call == K_NR_openat || call == K_NR_unlink || call == K_NR_unlinkat)
		return;
	task = pd_trusted_current();
	cgroup = task->cgroups->dfl_cgrp;
	generation = pd_generation();
	if (!generation || !pd_first_instance(pd_address(cgroup), cgroup->kn->id, generation))
		return;
	note = bpf_task_storage_get(&noted_mounts, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (note)
		*note = pd_address(mount);
}

/* A climb reads no line, so any table serves. */
PD_FUNCTION int pd_could_write_through(__u64 mount, __u64 dentry)
{
	return !(PEEK(mount, mount, mnt.mnt_flags) & K_MNT_READONLY) &&
	       PEEK(mount, mount, mnt.mnt_sb) == PEEK(dentry, dentry, d_sb) &&
	       (PEEK(mount, mount, mnt.mnt_flags) & K_MNT_INTERNAL ||
	        pd_climb(&(struct pd_walk){.table = pd_table_at(pd_generation(), 0)}, mount, dentry,
	                 pd_mount_root(mount)) != PD_WALK_ESCAPED);
}

/* Returns the noted vfsmount, or 0. A note serves once, but calls that never get here leave theirs behind. */
PD_INLINE __u64 pd_take_noted_mount(__u64 dentry)
{
	__u64 *note = bpf_task_storage_get(&noted_mounts, pd_trusted_current(), NULL, 0);
	__u64 vfsmount;

	if (!note)
		return 0;
	vfsmount = *note;
	*note = 0;
	return vfsmount && pd_could_write_through(pd_mount_of(vfsmount), dentry) ? vfsmount : 0;
}

struct pd_only_mount {
	__u64 dentry;
	__u64 mount, found;
};

PD_LOOP_BODY(pd_try_only_mount, struct pd_only_mount, search)
{
	search->mount = pd_next_mount_showing(search->dentry, pd_address(pd_current()->nsproxy->mnt_ns),
	                                      search->mount);
	if (search->mount <= PD_SEARCH_FAILED)
		return true;
	if (search->mount == search->found || !pd_could_write_through(search->mount, search->dentry))
		return false;
	if (search->found)
		return true;
	search->found = search->mount;
	return false;
}

/* The one writable vfsmount of the caller's that shows the dentry, or 0. */
PD_FUNCTION __u64 pd_find_only_mount(__u64 dentry)
{
	struct pd_only_mount search = {.dentry = dentry};

	PD_LOOP(PD_MAX_MOUNTS_SEARCHED, pd_try_only_mount, &search);
	return !search.mount && search.found ? search.found + OFFSET(mount, mnt) : 0;
}

#endif
