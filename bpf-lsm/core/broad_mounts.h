/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the mounts that show a workload a whole part of the host, and those that came along beneath them. */
#ifndef PADDOCK_CORE_BROAD_MOUNTS_H
#define PADDOCK_CORE_BROAD_MOUNTS_H

#include "bpf-lsm/core/late_mounts.h"

/* The workload's root: the highest mount that holds a component of this one's path. */
PD_INLINE __u64 pd_top_mount(__u64 mount)
{
	__u64 top = mount;

	PD_ROLLED
	for (int nested = 0; nested < PD_MAX_NESTED_MOUNTS; nested++) {
		__u64 parent = PEEK(mount, mount, mnt_parent);

		if (parent == mount)
			return top;
		if (PEEK(mount, mount, mnt_mountpoint) != pd_mount_root(parent))
			top = parent;
		mount = parent;
	}
	return 0;
}

PD_INLINE bool pd_is_in_usual_place(__u64 mount, __u64 top)
{
	__u64 point = PEEK(mount, mount, mnt_mountpoint);
	char name[8] = {0};

	if (PEEK(dentry, point, d_parent) != pd_mount_root(top))
		return false;
	pd_copy_text(name, sizeof(name) - 1, PEEK(dentry, point, d_name.name));
#define PD_IS_PLACE(type, place) (pd_magic_of(pd_mount_root(mount)) == (type) && PD_IS_TEXT(name, place)) ||
	return PD_USUAL_PLACES(PD_IS_PLACE) false;
#undef PD_IS_PLACE
}

enum pd_breadth {
	PD_NARROW,
	PD_IS_BROAD,
	PD_UNKNOWN_FILE_SYSTEM,
};

/* `on_host` is 0, or if the tables do not know the file system, a mount of the host's that shows this one. */
PD_FUNCTION int pd_breadth_of(pd_table table, __u64 mount, __u64 on_host)
{
	struct pd_walk walk = {.table = table};
	__u64 base = on_host ? pd_host_root_mount() : mount;

	if (!pd_start_on_host(walk.table, &walk.state, base))
		return PD_UNKNOWN_FILE_SYSTEM;
	return pd_walk(&walk, on_host ?: mount, pd_mount_root(mount), base, 0) ||
	       pd_is_broad_root(&walk.state);
}

/* Whether pd_note_breadth() can find anything. A mount that is not nested came along with no other. */
PD_INLINE bool pd_may_be_broad(const struct pd_location *location, bool nested)
{
	return nested || pd_is_broad_root(&location->view[PD_VIEW_HOST]);
}

/* After the host's view has reached the mount's root. Returns whether the host's own mounts may have counted.
 */
PD_FUNCTION int pd_note_breadth(struct pd_check *check)
{
	__u64 mount, top, on_host;
	int breadth;

	if (!check || !pd_block_has(check, PD_BLOCK_VERSION_2) ||
	    check->location.flags & (PD_LOCATION_HOST_ROOT | PD_LOCATION_INTERNAL | PD_LOCATION_MEMFD))
		return false;
	mount = check->mount;
	top = pd_top_mount(mount);
	breadth = check->location.flags & PD_LOCATION_HOST_MOUNT &&
	          pd_is_broad_root(&check->location.view[PD_VIEW_HOST]);
	PD_ROLLED
	for (int nested = 0; top && nested < PD_MAX_NESTED_MOUNTS; nested++) {
		if (pd_unknown(breadth) == PD_IS_BROAD && !pd_is_in_usual_place(mount, top))
			break;
		if (mount == top || (mount = PEEK(mount, mount, mnt_parent)) == top)
			return nested > 0;
		breadth = pd_breadth_of(pd_instance_table(&check->subject), mount, 0);
		if (breadth != PD_UNKNOWN_FILE_SYSTEM)
			continue;
		on_host = pd_next_mount_showing(pd_mount_root(mount), pd_host_namespace(), 0);
		if (on_host)
			breadth = on_host == PD_SEARCH_FAILED
			                  ? PD_IS_BROAD
			                  : pd_breadth_of(pd_instance_table(&check->subject), mount, on_host);
	}
	check->location.broad = true;
	check->location.in_root = false;
	check->location.flags |= PD_LOCATION_HOST_MOUNT | PD_LOCATION_NO_FAST_PATH;
	return true;
}

#endif
