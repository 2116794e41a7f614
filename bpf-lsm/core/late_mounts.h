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
PD_INLINE __u64 pd_start_at_host_root(struct pd_walk *walk, const struct pd_check *check)
{
	__u64 base = pd_host_root_mount();

	walk->table = pd_instance_table(&check->subject);
	pd_start_on_host(walk->table, &walk->state, base);
	return base;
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

struct pd_host_searching {
	struct {
		struct pd_host_paths paths;
		__u64 candidate;
	} found;
	struct pd_check *check;
};

/* After the walk has reached the host's root: on to where the host last had `root`, and down to the mount. */
PD_INLINE int pd_walk_former_path(struct pd_walk *walk, const struct pd_check *check, __u64 root)
{
	const struct pd_former_mount *former = bpf_map_lookup_elem(&unmounted, &(__u64){root});

	if (!former || !former->on_host.complete ||
	    pd_walk_texts(walk, pd_address(former->on_host.component), former->on_host.depth))
		return PD_BY_HOST_PATH_LOST;
	return pd_walk(walk, check->mount, 0, check->mount, root);
}

/*
 * Adds the path by which the next of the host's mounts shows the check's. If there is none at all, it adds
 * the path where the host last had the directory, if it ever did.
 */
PD_LOOP_BODY_CHANGING(pd_try_host_mount, struct pd_host_searching, searching, &searching->found)
{
	__u64 root = pd_mount_root(searching->check->mount), previous = searching->found.candidate, base;
	struct pd_walk walk = {0};
	int result;

	searching->found.candidate = pd_next_mount_showing(root, pd_host_namespace(), previous);
	if (!searching->found.candidate && !previous)
		root = pd_find_former_root(root);
	else if (searching->found.candidate <= PD_SEARCH_FAILED)
		return true;
	if (!root)
		return true;
	/* The view has the path of the check's own mount already. */
	if (searching->found.candidate == searching->check->mount)
		return false;
	base = pd_start_at_host_root(&walk, searching->check);
	result = pd_walk(&walk, searching->found.candidate ?: base, searching->found.candidate ? root : 0,
	                 base, 0);
	if (!searching->found.candidate) {
		result = result ? PD_BY_HOST_PATH_LOST : pd_walk_former_path(&walk, searching->check, root);
	} else if (result == PD_WALK_ESCAPED &&
	           PEEK(mount, searching->found.candidate, mnt_ns) != pd_host_namespace()) {
		/* It was unmounted meanwhile, and may have been the last. So start again. */
		searching->found.candidate = 0;
		return false;
	}
	pd_consider_host_path(searching->check, &searching->found.paths, &walk.state, result);
	return !searching->found.candidate;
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
