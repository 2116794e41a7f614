/* SPDX-License-Identifier: GPL-2.0-only */
/* Works out where a mount is, by taking each view down to its root. */
#ifndef PADDOCK_CORE_MOUNTS_H
#define PADDOCK_CORE_MOUNTS_H

#include "bpf-lsm/core/view_starts.h"
#include "bpf-lsm/core/walk.h"
#include "bpf-lsm/match/host_paths.h"

/* The fast path takes no file that lies deeper in its mount. */
#define PD_FAST_DEPTH 12

/* PID 1, whose root and namespaces are the host's. */
PD_INLINE __u64 pd_init_task(void)
{
	return live.init_task;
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
	pd_state_set(&walk->state, &location->view[view]);
	result = pd_walk(walk, mount, dentry, end.mount, end.dentry);
	pd_state_set(&location->view[view], &walk->state);
	if (view == PD_VIEW_VISIBLE)
		location->depth += walk->depth;
	if (result)
		location->failure = result;
	else if (location->depth > PD_MAX_DEPTH)
		location->failure = PD_BY_TOO_DEEP;
	PD_SAVE_STACK();
}

#define PD_MAX_NESTED_MOUNTS 16

/*
 * For a mount whose file system no `host` rule knows. Starts the host's view at the nearest mount above it
 * whose one does, and returns that mount or 0. One that was made after the policy and came along with its
 * parent continues its mount point.
 */
PD_INLINE __u64 pd_start_above(pd_table table, struct pd_location *location, __u64 mount, __u64 top)
{
	PD_ROLLED
	for (int nested = 1; nested <= PD_MAX_NESTED_MOUNTS; nested++) {
		if (mount == top)
			return 0;
		mount = PEEK(mount, mount, mnt_parent);
		if (mount == top && !(location->flags & PD_LOCATION_HOST_ROOT))
			return 0;
		if (nested < PD_MAX_NESTED_MOUNTS &&
		    pd_start_on_host(table, &location->view[PD_VIEW_HOST], mount))
			return mount;
	}
	location->failure = PD_BY_TOO_DEEP;
	return 0;
}

/* Others' volumes look like one's own when they came along with a guarded parent, as under `-v /:/host`. */
PD_INLINE bool pd_came_with_parent(struct pd_walk *walk, __u64 mount)
{
	const struct pd_state *state = &walk->state;
	__u64 parent = PEEK(mount, mount, mnt_parent);
	const struct pd_block *block;

	pd_start_on_host(walk->table, &walk->state, parent);
	if (pd_walk(walk, parent, 0, parent, 0))
		return true;
	if (!pd_is_guarded_mount(state))
		return false;
	block = pd_own_line(walk->table, PD_LINE_BLOCK);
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

/* Added to one of those: the mount is neither the workload's root, nor mounted on that. */
#define PD_NESTED_MOUNT 4

/* Whether what the mount shows lies beneath the root of `top`, in the same file system. */
PD_INLINE bool pd_is_beneath_root(struct pd_walk *walk, __u64 mount, __u64 top)
{
	return PEEK(mount, mount, mnt.mnt_sb) == PEEK(mount, top, mnt.mnt_sb) &&
	       pd_climb(walk, mount, 0, pd_mount_root(top)) == PD_WALK_DONE;
}

/* After the visible view. Tells too whether the mount shows the host's files to another root. */
PD_INLINE enum pd_host_search pd_walk_inner_views(struct pd_walk *walk, struct pd_location *location,
                                                  __u64 mount, __u64 top)
{
	__u64 base = pd_start_inner_views(walk->table, location, mount)
	                     ? mount
	                     : pd_start_above(walk->table, location, mount, top);
	bool never_own;

	PD_ROLLED
	for (__u64 view = PD_VIEW_HOST; view < PD_VIEWS; view++)
		pd_walk_view(walk, location, view, mount, 0,
		             (struct pd_end){.mount = view == PD_VIEW_HOST ? base : mount});
	if (location->flags & PD_LOCATION_HOST_ROOT) {
		location->in_root = true;
		return base == mount ? PD_NO_SEARCH : PD_SEARCH_HOST;
	}
	/* What lies beneath the workload's own root is its own. */
	if (pd_is_beneath_root(walk, base ?: mount, top)) {
		location->in_root = !base || base == mount;
		if (!base)
			return pd_serves_containers(location->magic) ? PD_NO_SEARCH : PD_SEARCH_HOST_OWN;
		return base == mount ? PD_NO_SEARCH : PD_SEARCH_HOST;
	}
	never_own = PEEK(mount, mount, mnt_parent) != top && pd_came_with_parent(walk, mount);
	if (base && (never_own || !(location->view[PD_VIEW_HOST].summary.allowed & PD_SUMMARY_OWN)))
		location->flags |= PD_LOCATION_HOST_MOUNT;
	if (base == mount)
		return PD_NO_SEARCH;
	return never_own ? PD_SEARCH_HOST_NEVER_OWN : PD_SEARCH_HOST;
}

/* Takes all three views to the mount's root. Returns an enum pd_host_search, perhaps with PD_NESTED_MOUNT. */
PD_FUNCTION int pd_walk_to_mount(pd_table table, struct pd_location *location, __u64 mount)
{
	struct pd_walk walk = {.table = table};
	__u64 top;
	int search;

	if (!location || !pd_start_locating(table, location, mount))
		return PD_NO_SEARCH;
	pd_walk_view(&walk, location, PD_VIEW_VISIBLE, mount, 0, (struct pd_end){0});
	top = walk.top;
	if (location->depth > PD_MAX_DEPTH - PD_FAST_DEPTH)
		location->flags |= PD_LOCATION_NO_FAST_PATH;
	if (pd_mount_root(top) == pd_host_root())
		location->flags |= PD_LOCATION_HOST_ROOT;
	PD_SAVE_STACK();
	search = pd_walk_inner_views(&walk, location, mount, top);
	return mount == top || PEEK(mount, mount, mnt_parent) == top ? search : search | PD_NESTED_MOUNT;
}

/* Takes each view on from `end`, or with none from the file system's root, down to the dentry. The walk is
 * room to work in. */
PD_INLINE void pd_walk_views(struct pd_walk *walk, struct pd_check *check, __u64 mount, __u64 dentry,
                             __u64 end)
{
	walk->table = pd_instance_table(&check->subject);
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
