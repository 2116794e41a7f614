/* SPDX-License-Identifier: GPL-2.0-only */
/* Works out where a mount is, by taking each view down to its root. */
#ifndef PADDOCK_CORE_MOUNTS_H
#define PADDOCK_CORE_MOUNTS_H

#include "bpf-lsm/core/check.h"
#include "bpf-lsm/core/walk.h"
#include "bpf-lsm/match/host_paths.h"

/* The fast path takes no file that lies deeper in its mount. */
#define PD_FAST_DEPTH 12

/* PID 1, whose root and namespaces are the host's. */
PD_INLINE __u64 pd_init_task(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live ? live->init_task : 0;
}

PD_INLINE __u64 pd_host_root(void)
{
	return PEEK(fs_struct, PEEK(task_struct, pd_init_task(), fs), root.dentry);
}

PD_INLINE __u64 pd_host_namespace(void)
{
	return PEEK(nsproxy, PEEK(task_struct, pd_init_task(), nsproxy), mnt_ns);
}

PD_INLINE __u64 pd_own_namespace(void)
{
	return pd_address(pd_current()->nsproxy->mnt_ns);
}

/* How deep a user namespace is nested. The host's has level 0. */
PD_INLINE __u32 pd_credentials_level(__u64 credentials)
{
	return PEEK(user_namespace, PEEK(cred, credentials, user_ns), level);
}

PD_INLINE __u32 pd_mount_namespace_level(__u64 namespace)
{
	return PEEK(user_namespace, PEEK(mnt_namespace, namespace, user_ns), level);
}

PD_INLINE __u32 pd_file_system_level(__u64 file_system)
{
	return PEEK(user_namespace, PEEK(super_block, file_system, s_user_ns), level);
}

/* Advances one view over the components from `dentry`, or with none from the mount's root, up to `end`. */
PD_INLINE void pd_walk_view(struct pd_walk *walk, struct pd_location *location, __u64 view, __u64 mount,
                            __u64 dentry, struct pd_end end)
{
	int result;

	if (view != PD_VIEW_VISIBLE && !location->view[view].transitions)
		return;
	pd_state_set(&walk->scan.state, &location->view[view]);
	result = pd_walk(walk, mount, dentry, end.mount, end.dentry);
	pd_state_set(&location->view[view], &walk->scan.state);
	if (view == PD_VIEW_VISIBLE)
		location->depth += walk->depth;
	if (result)
		location->failure = result;
	else if (location->depth > PD_MAX_DEPTH)
		location->failure = PD_BY_TOO_DEEP;
	PD_SAVE_STACK();
}

/* Starts the host's view in this mount's file system. Returns whether a `host` rule knows it. */
PD_INLINE bool pd_start_on_host(pd_table table, struct pd_state *state, __u64 mount)
{
	__u64 file_system = PEEK(mount, mount, mnt.mnt_sb);
	__u32 magic = PEEK(super_block, file_system, s_magic), root_generation = 0;

	/* Anonymous device numbers are reused, and this tells one tmpfs from an earlier one. */
	if (magic == K_TMPFS_MAGIC)
		root_generation = PEEK(inode, PEEK(dentry, PEEK(super_block, file_system, s_root), d_inode),
		                       i_generation);
	return pd_start_view(table, state, PD_VIEW_HOST, PEEK(super_block, file_system, s_dev), magic,
	                     root_generation);
}

PD_INLINE __u8 pd_file_system_flags(__u32 magic)
{
	return magic == K_CGROUP2_SUPER_MAGIC || magic == K_MQUEUE_MAGIC ? PD_LOCATION_NO_FAST_PATH : 0;
}

/* Starts the visible and file-system views. Returns false if the tables cannot be read. */
PD_INLINE bool pd_start_location(pd_table table, struct pd_location *location, __u32 magic)
{
	const struct pd_block *block = pd_line(table, PD_LINE_BLOCK);

	*location = (struct pd_location){.magic = magic, .flags = pd_file_system_flags(magic)};
	if (!block) {
		location->failure = PD_BY_UNREADABLE;
		return false;
	}
	if (block->flags & PD_BLOCK_DEFAULT_ALLOW)
		location->flags |= PD_LOCATION_DEFAULT_ALLOW;
	pd_state_set(&location->view[PD_VIEW_VISIBLE], &block->visible);
	pd_start_view(table, &location->view[PD_VIEW_FS], PD_VIEW_FS, 0, magic, 0);
	return true;
}

/* Returns false if that is all: the kernel's own mounts have no names. */
PD_INLINE bool pd_start_locating(pd_table table, struct pd_location *location, __u64 mount)
{
	__u32 magic = PEEK(super_block, PEEK(mount, mount, mnt.mnt_sb), s_magic);
	bool memory = magic == K_TMPFS_MAGIC || magic == K_HUGETLBFS_MAGIC;

	if (!(PEEK(mount, mount, mnt.mnt_flags) & K_MNT_INTERNAL))
		return pd_start_location(table, location, magic);
	*location = (struct pd_location){.magic = magic, .flags = pd_file_system_flags(magic)};
	location->flags |= memory ? PD_LOCATION_MEMFD : PD_LOCATION_INTERNAL;
	return false;
}

#define PD_MAX_NESTED_MOUNTS 16

/*
 * Starts the host's view at the nearest mount, from this one up, whose file system a `host` rule knows, and
 * returns that mount or 0. One that was made after the policy and came along with its parent continues its
 * mount point.
 */
PD_INLINE __u64 pd_start_host_view(pd_table table, struct pd_location *location, __u64 mount, __u64 top)
{
	PD_ROLLED
	for (int nested = 0; nested < PD_MAX_NESTED_MOUNTS; nested++) {
		if (pd_start_on_host(table, &location->view[PD_VIEW_HOST], mount))
			return mount;
		if (mount == top)
			return 0;
		mount = PEEK(mount, mount, mnt_parent);
		if (mount == top && !(location->flags & PD_LOCATION_HOST_ROOT))
			return 0;
	}
	location->failure = PD_BY_TOO_DEEP;
	return 0;
}

/* Others' volumes look like one's own when they came along with a guarded parent, as under `-v /:/host`. */
PD_INLINE bool pd_came_with_parent(struct pd_walk *walk, __u64 mount, __u64 top)
{
	const struct pd_state *state = &walk->scan.state;
	__u64 parent = PEEK(mount, mount, mnt_parent);
	const struct pd_block *block;

	if (parent == top)
		return false;
	pd_start_on_host(walk->scan.table, &walk->scan.state, parent);
	if (pd_walk(walk, parent, 0, parent, 0))
		return true;
	if (!pd_is_guarded_mount(state))
		return false;
	block = pd_line(walk->scan.table, PD_LINE_BLOCK);
	if (!block || !(block->flags & PD_BLOCK_VERSION_2))
		return true;
	return pd_walk(walk, parent, PEEK(mount, mount, mnt_mountpoint), parent, pd_mount_root(parent)) ||
	       pd_may_hold_volumes(state);
}

/* What is left to do after pd_walk_to_mount(). */
enum pd_host_search {
	PD_NO_SEARCH,
	PD_SEARCH_HOST,           /* no `host` rule knows the file system: see late_mounts.h */
	PD_SEARCH_HOST_OWN,       /* the same, and the mount lies beneath the workload's own root */
	PD_SEARCH_HOST_NEVER_OWN, /* the same, and the mount came along with a guarded parent */
};

/* Takes all three views to the mount's root, and tells whether it shows the host's files to another root. */
PD_FUNCTION int pd_walk_to_mount(pd_table table, struct pd_location *location, __u64 mount)
{
	struct pd_walk walk = {.scan.table = table};
	__u64 top, base;
	bool never_own;

	if (!location || !pd_start_locating(table, location, mount))
		return PD_NO_SEARCH;
	pd_walk_view(&walk, location, PD_VIEW_FS, mount, 0, (struct pd_end){.mount = mount});
	pd_walk_view(&walk, location, PD_VIEW_VISIBLE, mount, 0, (struct pd_end){0});
	top = walk.top;
	if (location->depth > PD_MAX_DEPTH - PD_FAST_DEPTH)
		location->flags |= PD_LOCATION_NO_FAST_PATH;
	if (pd_mount_root(top) == pd_host_root())
		location->flags |= PD_LOCATION_HOST_ROOT;
	PD_SAVE_STACK();
	base = pd_start_host_view(walk.scan.table, location, mount, top);
	if (base)
		pd_walk_view(&walk, location, PD_VIEW_HOST, mount, 0, (struct pd_end){.mount = base});
	if (location->flags & PD_LOCATION_HOST_ROOT) {
		location->in_root = true;
		return base == mount ? PD_NO_SEARCH : PD_SEARCH_HOST;
	}
	/* What lies beneath the workload's own root is its own. */
	if (pd_climb(&walk, base ?: mount, 0, pd_mount_root(top)) == PD_WALK_DONE) {
		location->in_root = !base || base == mount;
		if (!base)
			return pd_serves_containers(location->magic) ? PD_NO_SEARCH : PD_SEARCH_HOST_OWN;
		return base == mount ? PD_NO_SEARCH : PD_SEARCH_HOST;
	}
	never_own = pd_came_with_parent(&walk, mount, top);
	if (base && (never_own || !(location->view[PD_VIEW_HOST].summary.allowed & PD_SUMMARY_OWN)))
		location->flags |= PD_LOCATION_HOST_MOUNT;
	if (base == mount)
		return PD_NO_SEARCH;
	return never_own ? PD_SEARCH_HOST_NEVER_OWN : PD_SEARCH_HOST;
}

/* Takes each view on from `end`, or with none from the file system's root, down to the dentry. The walk is
 * room to work in. */
PD_INLINE void pd_walk_views(struct pd_walk *walk, struct pd_check *check, __u64 mount, __u64 dentry,
                             __u64 end)
{
	walk->scan.table = pd_instance_table(&check->subject);
	PD_ROLLED
	for (__u64 view = 0; view < PD_VIEWS; view++)
		pd_walk_view(walk, &check->location, view, mount, dentry, (struct pd_end){mount, end});
}

/* From the mount's root. */
PD_INLINE void pd_walk_to_file(struct pd_walk *walk, struct pd_check *check)
{
	if (!(check->location.flags & (PD_LOCATION_INTERNAL | PD_LOCATION_MEMFD)))
		pd_walk_views(walk, check, check->mount, check->dentry, pd_mount_root(check->mount));
}

#endif
