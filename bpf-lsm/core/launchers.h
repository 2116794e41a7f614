/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells from the index block whether a file is a launcher, and of which type. */
#ifndef PADDOCK_CORE_LAUNCHERS_H
#define PADDOCK_CORE_LAUNCHERS_H

#include "bpf-lsm/abi/launchers.h"
#include "bpf-lsm/core/mount_cache.h"

/* A file that the host shows in more places than this may be missed, which only costs a hook its pass. */
#define PD_MAX_HOOK_PATHS 8

PD_INLINE bool pd_is_roots(const struct file *file)
{
	return !file->f_inode->i_uid.val;
}

PD_INLINE bool pd_is_named_like_launcher(pd_table index, const struct dentry *dentry)
{
	const struct pd_launcher_names *names = pd_own_line(index, PD_LINE_NAME);
	__u32 start = pd_peek(pd_address(dentry->d_name.name), sizeof(start)), length = dentry->d_name.len;

	if (length < PD_NAME_START)
		start &= (1U << length * 8) - 1;
	return names && pd_may_name_launcher(names, start);
}

/* After pd_locate(), in the index block. Only a path under the host's own root names a launcher. */
PD_FUNCTION __u32 pd_match_launcher(struct pd_check *check)
{
	if (!check)
		return 0;
	pd_walk_to_file(&(struct pd_walk){0}, check);
	if (check->location.failure || check->location.flags & PD_LOCATION_FOREIGN ||
	    !(check->location.flags & PD_LOCATION_HOST_ROOT))
		return 0;
	return check->location.view[PD_VIEW_VISIBLE].summary.allowed;
}

/*
 * Which of `types` the file is, by the path that the task sees. The stack holds only one check, so the caller
 * lends its own as `room`.
 */
PD_INLINE __u32 pd_launcher_types(struct pd_check *room, const struct file *file, __u32 types)
{
	__u32 generation = pd_generation();
	pd_table index;

	if (!generation || !pd_is_roots(file))
		return 0;
	index = pd_index_table(generation);
	if (types == PD_LAUNCHERS_BY_EXEC && !pd_is_named_like_launcher(index, file->f_path.dentry))
		return 0;
	*room = (struct pd_check){.subject = {.generation = generation, .instance = index}};
	pd_set_file(room, PD_EXECUTE, pd_address(file->f_path.mnt), pd_address(file->f_path.dentry));
	pd_locate(room);
	return pd_match_launcher(room) & types;
}

/* Whether the file has an executor's name, wherever it is. */
PD_FUNCTION int pd_is_named_like_executor(__u64 mount, __u64 dentry)
{
	struct pd_walk walk = {.table = pd_index_table(pd_generation())};
	const struct pd_launcher_names *names = pd_own_line(walk.table, PD_LINE_NAME);

	if (!names)
		return false;
	pd_state_set(&walk.state, &names->executors);
	return !pd_walk(&walk, mount, dentry, mount, PEEK(dentry, dentry, d_parent)) &&
	       walk.state.summary.allowed & PD_LAUNCHER_EXECUTOR;
}

PD_FUNCTION int pd_is_at_hook_path(__u64 host_mount, __u64 dentry)
{
	struct pd_walk walk = {.table = pd_index_table(pd_generation())};
	const struct pd_block *index = pd_own_line(walk.table, PD_LINE_BLOCK);

	if (!index)
		return false;
	pd_state_set(&walk.state, &index->visible);
	return !pd_walk(&walk, host_mount, dentry, pd_host_root_mount(), pd_host_root()) &&
	       walk.state.summary.allowed & PD_LAUNCHER_HOOK;
}

/* A hook binds files and changes its root, so the path that it sees says nothing. The host's path decides. */
PD_INLINE bool pd_is_hook_file(const struct file *file)
{
	__u64 dentry = pd_address(file->f_path.dentry), mount = 0;

	if (!pd_is_roots(file))
		return false;
	PD_ROLLED
	for (int tries = 0; tries < PD_MAX_HOOK_PATHS; tries++) {
		mount = pd_next_mount_showing(dentry, pd_host_namespace(), mount);
		if (mount <= PD_SEARCH_FAILED)
			return false;
		if (pd_is_at_hook_path(mount, dentry))
			return true;
	}
	return false;
}

#endif
