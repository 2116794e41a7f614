/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * `host` rules on a file system that the tables do not know, because it was mounted after `apply`. It goes by
 * its path on the host: where the host has it mounted now, or else where the host last had it. The compiler
 * gives the host's root file system every `host` pattern, so the view can start there.
 */
#ifndef PADDOCK_CORE_LATE_MOUNTS_H
#define PADDOCK_CORE_LATE_MOUNTS_H

#include "bpf-lsm/core/mount_lists.h"
#include "bpf-lsm/core/mounts.h"
#include "bpf-lsm/core/tenants.h"

/* Returns true at the end of the climb. */
PD_INLINE bool pd_note_component(struct pd_former_mount *former, struct pd_climber *climber)
{
	__u64 dentry = climber->dentry, depth = former->depth;
	int hop = pd_hop(climber, &(struct pd_end){0});

	if (hop != PD_HOP_COMPONENT) {
		former->complete = hop == PD_WALK_DONE;
		return hop != PD_HOP_AGAIN;
	}
	PD_CHECKED_HERE(depth);
	if (depth >= PD_FORMER_DEPTH || PEEK(dentry, dentry, d_name.len) >= PD_FORMER_COMPONENT_SIZE)
		return true;
	pd_copy_text(former->component[depth], PD_FORMER_COMPONENT_SIZE - 1,
	             PEEK(dentry, dentry, d_name.name));
	former->depth = depth + 1;
	return false;
}

struct pd_noting {
	struct pd_climber climber;
	struct pd_former_mount *former;
};

PD_LOOP_BODY_CHANGING(pd_noting_turn, struct pd_noting, noting, &noting->climber)
{
	return pd_note_component(noting->former, &noting->climber);
}

/* Before an unmount. Only root's are noted, so that no user can fill the map through FUSE. */
PD_INLINE void pd_note_unmount(__u64 mount)
{
	__u64 file_system = PEEK(mount, mount, mnt.mnt_sb), root = pd_mount_root(mount);
	struct pd_noting noting = {0};

	if (PEEK(mount, mount, mnt_ns) != pd_host_namespace() ||
	    PEEK(cred, pd_current_credentials(), uid.val))
		return;
	noting.former = pd_open_entry(&unmounted, &file_system);
	if (!noting.former)
		return;
	noting.former->complete = false;
	noting.former->root = root;
	noting.former->depth = 0;
	pd_climber_enter(&noting.climber, &(struct pd_end){0}, mount, 0);
	PD_LOOP(PD_MAX_WALK_TURNS, pd_noting_turn, &noting);
}

PD_INLINE void pd_forget_unmount(__u64 file_system)
{
	bpf_map_delete_elem(&unmounted, &file_system);
}

PD_INLINE __u64 pd_host_root_mount(void)
{
	return pd_mount_of(PEEK(fs_struct, PEEK(task_struct, pd_init_task(), fs), root.mnt));
}

/*
 * Sets the walk's state to where one of the host's mounts shows the dentry, or with none to that mount's
 * root. Returns as pd_walk().
 */
PD_INLINE int pd_walk_on_host(struct pd_walk *walk, __u64 host_mount, __u64 dentry)
{
	__u64 base = pd_host_root_mount();

	pd_start_on_host(walk->scan.table, &walk->scan.state, base);
	return pd_walk(walk, host_mount, dentry, base, 0);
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

/* Takes the walk's state down a struct pd_former_mount's components. Returns whether it got to the end. */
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

/* As pd_walk_on_host(), by where the host last had the file system. PD_WALK_ESCAPED if it never did. */
PD_INLINE int pd_walk_former_path(struct pd_walk *walk, __u64 mount)
{
	__u64 file_system = PEEK(mount, mount, mnt.mnt_sb);
	const struct pd_former_mount *former = bpf_map_lookup_elem(&unmounted, &file_system);

	if (!former)
		return PD_WALK_ESCAPED;
	if (!former->complete || pd_walk_on_host(walk, pd_host_root_mount(), 0) ||
	    !pd_scan_former_path(walk, pd_address(former->component), former->depth))
		return PD_BY_HOST_PATH_LOST;
	return pd_walk(walk, mount, 0, mount, former->root);
}

/* What the host's paths to a mount come to. */
struct pd_host_paths {
	struct pd_walk walk;
	__u8 rank; /* of the best, or 0 if none shows the mount */
	__u8 own;  /* one of them is a volume's */
};

/* After a walk that gave `result`. */
PD_FUNCTION int pd_consider_host_path(struct pd_location *location, struct pd_host_paths *paths, int result)
{
	const struct pd_state *state;

	if (!location || !paths || result == PD_WALK_ESCAPED)
		return 0;
	if (result) {
		location->failure = result;
		return 0;
	}
	state = &paths->walk.scan.state;
	paths->own |= state->summary.allowed & PD_SUMMARY_OWN;
	if (pd_host_path_rank(state) > paths->rank) {
		paths->rank = pd_host_path_rank(state);
		pd_state_set(&location->view[PD_VIEW_HOST], state);
	}
	return 0;
}

/* After pd_walk_to_mount(), which has left the path by the mount's own parents in the host's view. */
PD_FUNCTION int pd_search_host(struct pd_check *check, int search)
{
	struct pd_host_paths paths = {0};
	__u64 candidate = 0;

	if (!check)
		return 0;
	paths.walk.scan.table = pd_instance_table(&check->subject);
	/* Under the host's root, that path is one of the host's own. */
	if (check->location.flags & PD_LOCATION_HOST_ROOT)
		paths.rank = pd_host_path_rank(&check->location.view[PD_VIEW_HOST]);
	PD_ROLLED
	for (int i = 0; i < PD_MAX_HOST_MOUNTS; i++) {
		candidate = pd_next_mount_in(pd_host_namespace(), PEEK(mount, check->mount, mnt.mnt_sb),
		                             candidate);
		if (candidate <= PD_SEARCH_FAILED)
			break;
		if (candidate != check->mount)
			pd_consider_host_path(
			        &check->location, &paths,
			        pd_walk_on_host(&paths.walk, candidate, pd_mount_root(check->mount)));
	}
	if (candidate == PD_SEARCH_FAILED)
		check->location.failure = PD_BY_TORN_WALK;
	if (!paths.rank)
		pd_consider_host_path(&check->location, &paths,
		                      pd_walk_former_path(&paths.walk, check->mount));
	if (!paths.rank || check->location.flags & PD_LOCATION_HOST_ROOT || search == PD_SEARCH_HOST_OWN)
		return 0;
	check->location.flags &= ~PD_LOCATION_HOST_MOUNT;
	if (search == PD_SEARCH_HOST_NEVER_OWN || !(paths.own || pd_serves_containers(check->location.magic)))
		check->location.flags |= PD_LOCATION_HOST_MOUNT;
	return 0;
}

#endif
