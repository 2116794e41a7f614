/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * `host` rules on a file system that the tables do not know, because it was mounted after `apply`. It goes by
 * its path on the host: where the host has it mounted now, or else where the host last had it. The compiler
 * gives the host's root file system every `host` pattern, so the view can start there.
 */
#ifndef PADDOCK_CORE_LATE_MOUNTS_H
#define PADDOCK_CORE_LATE_MOUNTS_H

#include "bpf-lsm/core/unmounts.h"

PD_INLINE __u64 pd_host_root_mount(void)
{
	return pd_mount_of(PEEK(fs_struct, PEEK(task_struct, pd_init_task(), fs), root.mnt));
}

/* Sets the walk's state to the root of the host's root file system, and returns that mount. */
PD_FUNCTION __u64 pd_start_at_host_root(struct pd_walk *walk, const struct pd_check *check)
{
	__u64 base = pd_host_root_mount();

	if (!walk || !check)
		return 0;
	walk->scan.table = pd_instance_table(&check->subject);
	pd_start_on_host(walk->scan.table, &walk->scan.state, base);
	return base;
}

/* The walk's `left` counts the components, and the scan's `bytes` is the address of the one in hand. */
PD_LOOP_BODY_OVER(pd_former_path_turn, struct pd_walk, walk)
{
	if (pd_advance_scan(&walk->scan))
		return false;
	pd_end_component(&walk->scan);
	if (!--walk->left)
		return true;
	walk->scan.bytes -= PD_FORMER_COMPONENT_SIZE;
	pd_begin_component(&walk->scan, PD_UNTIL_NUL);
	return false;
}

/* Takes the walk's state down a struct pd_former_path's components. Returns whether it got to the end. */
PD_FUNCTION int pd_scan_former_path(struct pd_walk *walk, __u64 components, __u64 depth)
{
	if (!walk || !depth)
		return true;
	walk->left = depth;
	walk->scan.bytes = components + (depth - 1) * PD_FORMER_COMPONENT_SIZE;
	pd_begin_component(&walk->scan, PD_UNTIL_NUL);
	PD_LOOP_OVER(PD_FORMER_DEPTH * PD_MAX_SCAN_TURNS, pd_former_path_turn, walk);
	return !walk->left;
}

/* After a walk that gave `result`. */
PD_INLINE void pd_consider_host_path(struct pd_check *check, struct pd_host_paths *paths,
                                     const struct pd_state *state, int result)
{
	if (result == PD_WALK_ESCAPED)
		return;
	if (result)
		check->location.failure = result;
	else if (pd_add_host_path(paths, &check->location.view[PD_VIEW_HOST], state))
		pd_state_set(&check->location.view[PD_VIEW_HOST], state);
}

/* Adds the path by which one of the host's mounts shows the check's. */
PD_FUNCTION int pd_walk_host_path(struct pd_check *check, struct pd_host_paths *paths, __u64 host_mount)
{
	struct pd_walk walk = {0};
	__u64 base = pd_start_at_host_root(&walk, check);

	if (check && paths)
		pd_consider_host_path(check, paths, &walk.scan.state,
		                      pd_walk(&walk, host_mount, pd_mount_root(check->mount), base, 0));
	return 0;
}

/* Adds the path where the host last had the directory, if it ever did. */
PD_FUNCTION int pd_walk_former_path(struct pd_check *check, struct pd_host_paths *paths)
{
	const struct pd_former_mount *former;
	struct pd_walk walk = {0};
	int result = PD_BY_HOST_PATH_LOST;
	__u64 root, base;

	if (!check || !paths)
		return 0;
	root = pd_find_former_root(pd_mount_root(check->mount));
	former = bpf_map_lookup_elem(&unmounted, &root);
	if (!former)
		return 0;
	base = pd_start_at_host_root(&walk, check);
	if (former->on_host.complete && !pd_walk(&walk, base, 0, base, 0) &&
	    pd_scan_former_path(&walk, pd_address(former->on_host.component), former->on_host.depth))
		result = pd_walk(&walk, check->mount, 0, check->mount, root);
	pd_consider_host_path(check, paths, &walk.scan.state, result);
	return 0;
}

/* A function of its own, since the two below must each fit in 32 bytes of stack: a walk runs beneath them. */
PD_FUNCTION __u64 pd_next_host_mount(const struct pd_check *check, __u64 previous)
{
	return check ? pd_next_mount_showing(pd_mount_root(check->mount), pd_host_namespace(), previous) : 0;
}

struct pd_host_searching {
	struct {
		struct pd_host_paths paths;
		__u64 candidate;
	} found;
	struct pd_check *check;
};

PD_LOOP_BODY_CHANGING(pd_try_host_mount, struct pd_host_searching, searching, &searching->found)
{
	__u64 previous = searching->found.candidate,
	      candidate = pd_next_host_mount(searching->check, previous);

	searching->found.candidate = candidate;
	if (!candidate && !previous)
		pd_walk_former_path(searching->check, &searching->found.paths);
	/* The view has the path of the check's own mount already. */
	else if (candidate > PD_SEARCH_FAILED && candidate != searching->check->mount)
		pd_walk_host_path(searching->check, &searching->found.paths, candidate);
	return searching->found.candidate <= PD_SEARCH_FAILED;
}

/* After pd_walk_to_mount(), which has left the path by the mount's own parents in the host's view. */
PD_FUNCTION int pd_search_host(struct pd_check *check, int search)
{
	struct pd_host_searching searching = {.check = check};
	const struct pd_host_paths *paths = &searching.found.paths;

	if (!check)
		return 0;
	/* Under the host's root that path counts too, as it does on a file system that the tables know. */
	if (check->location.flags & PD_LOCATION_HOST_ROOT)
		searching.found.paths.rank = pd_host_path_rank(&check->location.view[PD_VIEW_HOST]);
	PD_LOOP(PD_MAX_MOUNTS_SEARCHED, pd_try_host_mount, &searching);
	if (searching.found.candidate)
		check->location.failure = PD_BY_TORN_WALK;
	if (paths->rank && !(check->location.flags & PD_LOCATION_HOST_ROOT) && search != PD_SEARCH_HOST_OWN) {
		check->location.flags &= ~PD_LOCATION_HOST_MOUNT;
		if (search == PD_SEARCH_HOST_NEVER_OWN ||
		    !(paths->own || pd_serves_containers(check->location.magic)))
			check->location.flags |= PD_LOCATION_HOST_MOUNT;
	}
	if (pd_host_paths_differ(paths, check->location.flags & PD_LOCATION_HOST_MOUNT))
		check->location.failure = PD_BY_HOST_PATHS_DIFFER;
	return 0;
}

#endif
