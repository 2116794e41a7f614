/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * In a user namespace of its own, a workload can give a file any path. So there a mount goes by the path that
 * its root has outside, which depends only on the file system's own directories.
 *
 *   a mount of something that the outside shows   goes by the outside's mount that shows least else
 *   an overlay                                    goes by its upper layer; layers.h judges the others
 *   a new proc or sysfs                           goes by its usual place
 *   any other new file system                     is the workload's own, and has no path
 *
 * Such a location is never cached, so a hit in the cache needs no further look.
 */
#ifndef PADDOCK_CORE_OUTSIDE_NAMES_H
#define PADDOCK_CORE_OUTSIDE_NAMES_H

#include "bpf-lsm/core/images.h"
#include "bpf-lsm/core/overlay.h"
#include "bpf-lsm/core/user_namespaces.h"

/* What pd_find_outside() returns, if not a mount. */
enum {
	PD_NAMED_AS_USUAL,
	PD_NO_OUTSIDE_NAME,
	PD_OWN_FILE_SYSTEM,
};

PD_INLINE bool pd_is_outside_mount(__u64 outside)
{
	return outside > PD_OWN_FILE_SYSTEM;
}

/* Returns 0 if the namespace does not show the dentry. */
PD_INLINE __u64 pd_search_outside(__u64 dentry, __u64 namespace, __u64 mount_point)
{
	__u64 nearest = namespace ? pd_nearest_mount_showing(dentry, namespace, mount_point) : 0;

	return nearest == PD_SEARCH_FAILED ? 0 : nearest;
}

/* For an overlay that the instance mounted. Before Linux 6.7, the open of a layer's file has no true path. */
PD_INLINE __u64 pd_find_upper_layer(const struct pd_check *check, __u64 overlay, __u64 namespace)
{
	__u64 upper = pd_upper_root(overlay);

	/* As a layer of another, its own layers would be judged for reading only. */
	if (!HAS(backing_file, user_path) || PEEK(mount, check->mount, mnt_ns) == PD_LAYER_NAMESPACE)
		return PD_NO_OUTSIDE_NAME;
	if (!pd_tells_changes(overlay))
		return check->right & (PD_MAY_WRITE | PD_MAY_LISTEN) ? PD_NO_OUTSIDE_NAME
		                                                     : PD_OWN_FILE_SYSTEM;
	return pd_search_outside(upper, namespace, 0)
	               ?: pd_made_namespace(check, pd_file_system_level(PEEK(dentry, upper, d_sb)))
	                  ? PD_OWN_FILE_SYSTEM
	                  : PD_NO_OUTSIDE_NAME;
}

/* The mount by whose path the check's own goes, or one of the constants above. */
PD_EXTENDED_FUNCTION __u64 pd_find_outside(const struct pd_check *check)
{
	__u64 namespace, found, file_system;

	if (!check || !pd_block_has(check, PD_BLOCK_USER_NAMESPACES) ||
	    PEEK(mount, check->mount, mnt.mnt_flags) & K_MNT_INTERNAL)
		return PD_NAMED_AS_USUAL;
	namespace = pd_judged_namespace(check);
	found = PEEK(mount, check->mount, mnt_ns);
	/* A socket goes by its server's path, unless the instance could have chosen that. */
	if (namespace == pd_own_namespace() &&
	    (found == namespace ||
	     (check->verb == PD_CONNECT && !pd_made_namespace(check, pd_mount_namespace_level(found)))))
		return PD_NAMED_AS_USUAL;
	found = pd_search_outside(pd_mount_root(check->mount), namespace,
	                          PEEK(mount, check->mount, mnt_mountpoint));
	if (found)
		return found;
	file_system = PEEK(mount, check->mount, mnt.mnt_sb);
	if (pd_made_namespace(check, pd_file_system_level(file_system)))
		return PEEK(super_block, file_system, s_magic) == K_OVERLAYFS_SUPER_MAGIC
		               ? pd_find_upper_layer(check, file_system, namespace)
		               : PD_OWN_FILE_SYSTEM;
	namespace = PEEK(mount, check->mount, mnt_ns);
	if (namespace != PD_LAYER_NAMESPACE && !pd_made_namespace(check, pd_mount_namespace_level(namespace)))
		return PD_NAMED_AS_USUAL;
	/* Binding a namespace to a file keeps it alive, and shows nothing new. */
	return PEEK(super_block, file_system, s_magic) == NSFS_MAGIC ? PD_OWN_FILE_SYSTEM
	                                                             : PD_NO_OUTSIDE_NAME;
}

/* Whether the mount from pd_find_outside() is that of an overlay's upper layer. */
PD_INLINE bool pd_shows_upper_layer(const struct pd_check *check, __u64 outside)
{
	return PEEK(mount, outside, mnt.mnt_sb) != PEEK(mount, check->mount, mnt.mnt_sb);
}

/* The directory or file on that mount which stands for `dentry`, or for an overlay holds it. */
PD_INLINE __u64 pd_outside_dentry(const struct pd_check *check, __u64 outside, __u64 dentry)
{
	return pd_shows_upper_layer(check, outside) ? pd_upper_root(PEEK(mount, check->mount, mnt.mnt_sb))
	                                            : dentry;
}

/* The address of a name, or 0. */
PD_INLINE __u64 pd_usual_place(__u32 magic)
{
#define PD_PLACE_OF(type, place) magic == (type) ? pd_address(place):
	return PD_USUAL_PLACES(PD_PLACE_OF) 0;
#undef PD_PLACE_OF
}

/* Sets the location to the root of a file system that the outside does not have. */
PD_FUNCTION int pd_start_own_location(struct pd_check *check, __u64 outside)
{
	struct pd_walk walk = {0};
	struct pd_state *view;
	__u64 place, base;

	if (!check)
		return 0;
	view = check->location.view;
	pd_start_location(pd_instance_table(&check->subject), &check->location,
	                  pd_magic_of(pd_mount_root(check->mount)));
	pd_start_inner_views(pd_instance_table(&check->subject), &check->location, check->mount);
	check->location.in_root = true;
	check->location.own = check->location.magic != SYSFS_MAGIC;
	place = pd_usual_place(check->location.magic);
	if (!place) {
		view[PD_VIEW_VISIBLE] = view[PD_VIEW_HOST] = (struct pd_state){0};
	} else {
		base = pd_start_at_host_root(&walk, check);
		if (pd_walk(&walk, base, 0, base, 0) || pd_walk_texts(&walk, place, 1))
			check->location.failure = PD_BY_UNREADABLE;
		pd_state_set(&view[PD_VIEW_HOST], &walk.state);
		pd_state_set(&walk.state, &view[PD_VIEW_VISIBLE]);
		if (pd_walk_texts(&walk, place, 1))
			check->location.failure = PD_BY_UNREADABLE;
		pd_state_set(&view[PD_VIEW_VISIBLE], &walk.state);
	}
	if (outside == PD_NO_OUTSIDE_NAME)
		check->location.failure = PD_BY_NO_OUTSIDE_NAME;
	return 0;
}

/* Takes each view on from the mount's root, or with no `end` from its file system's, down to the dentry. */
PD_FUNCTION int pd_extend_location(struct pd_check *check, __u64 mount, __u64 dentry, __u64 end)
{
	struct pd_walk walk = {0};

	if (!check)
		return 0;
	pd_walk_views(&walk, check, mount, dentry, end);
	check->location.flags &= ~PD_LOCATION_FOREIGN;
	return 0;
}

/* Sets the location to the root of the check's mount. Returns what pd_find_outside() did. */
PD_INLINE __u64 pd_locate(struct pd_check *check)
{
	__u64 outside = pd_find_outside(check), mount = check->mount;

	if (outside && !pd_is_outside_mount(outside)) {
		pd_start_own_location(check, outside);
		pd_extend_location(check, mount, 0, 0);
		return outside;
	}
	check->mount = outside ?: mount;
	pd_locate_mount(check);
	check->mount = mount;
	if (!outside)
		return outside;
	pd_extend_location(check, outside, pd_outside_dentry(check, outside, pd_mount_root(check->mount)),
	                   pd_mount_root(outside));
	if (pd_shows_upper_layer(check, outside))
		pd_extend_location(check, check->mount, 0, 0);
	return outside;
}

#endif
