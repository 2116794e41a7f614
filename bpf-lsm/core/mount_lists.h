/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Goes through the mounts of one file system, in every namespace. No lock is held, but a mount that is
 * removed meanwhile is not freed before the program ends.
 */
#ifndef PADDOCK_CORE_MOUNT_LISTS_H
#define PADDOCK_CORE_MOUNT_LISTS_H

#include "bpf-lsm/match/platform.h"

#define PD_MAX_MOUNTS_SEARCHED (1 << 23)

/* The first mount, or the next after `mount`; 0 at the end. */
PD_INLINE __u64 pd_next_mount_of(__u64 file_system, __u64 mount)
{
	__u64 head, link;

	if (HAS(mount___chained, mnt_next_for_sb))
		return mount ? PEEK(mount___chained, mount, mnt_next_for_sb)
		             : PEEK(super_block___chained, file_system, s_mounts);
	head = file_system + OFFSET(super_block, s_mounts);
	link = PEEK(list_head, mount ? mount + OFFSET(mount, mnt_instance) : head, next);
	return link == head ? 0 : link - OFFSET(mount, mnt_instance);
}

struct pd_mount_search {
	__u64 dentry, namespace;
	__u64 mount;
	__u64 ancestor; /* of the dentry, while climbing to see whether the mount shows it; else 0 */
};

PD_LOOP_BODY(pd_try_mount, struct pd_mount_search, search)
{
	__u64 file_system = PEEK(dentry, search->dentry, d_sb), parent;

	if (search->ancestor) {
		if (search->ancestor == PEEK(mount, search->mount, mnt.mnt_root))
			return true;
		parent = PEEK(dentry, search->ancestor, d_parent);
		search->ancestor = parent == search->ancestor ? 0 : parent;
		return false;
	}
	search->mount = pd_next_mount_of(file_system, search->mount);
	if (!search->mount)
		return true;
	/* A mount that was just removed leads nowhere, so start again. */
	if (PEEK(mount, search->mount, mnt.mnt_sb) != file_system)
		search->mount = 0;
	else if (PEEK(mount, search->mount, mnt_ns) == search->namespace)
		search->ancestor = search->dentry;
	return false;
}

#define PD_SEARCH_FAILED 1

/*
 * The namespace's first mount that shows the dentry, or its next after `mount`; 0 at the end, or
 * PD_SEARCH_FAILED. It may repeat earlier ones.
 */
PD_FUNCTION __u64 pd_next_mount_showing(__u64 dentry, __u64 namespace, __u64 mount)
{
	struct pd_mount_search search = {.dentry = dentry, .namespace = namespace, .mount = mount};

	if (PD_LOOP(PD_MAX_MOUNTS_SEARCHED, pd_try_mount, &search) == PD_MAX_MOUNTS_SEARCHED)
		return PD_SEARCH_FAILED;
	return search.mount;
}

struct pd_nearest_mount {
	__u64 dentry, namespace;
	__u64 mount_point; /* a copy of a namespace keeps these, so a mount that has this one wins a tie */
	__u64 mount;       /* the one in hand */
	__u64 ancestor;    /* of the dentry, while climbing to that one's root; else 0 */
	__u64 nearest;
	__u32 distance, least_distance;
};

PD_LOOP_BODY(pd_try_nearer_mount, struct pd_nearest_mount, search)
{
	__u64 file_system = PEEK(dentry, search->dentry, d_sb), parent;

	if (!search->ancestor) {
		search->mount = pd_next_mount_of(file_system, search->mount);
		if (!search->mount)
			return true;
		/* A mount that was just removed leads nowhere, so start again. */
		if (PEEK(mount, search->mount, mnt.mnt_sb) != file_system) {
			search->mount = 0;
		} else if (PEEK(mount, search->mount, mnt_ns) == search->namespace) {
			search->ancestor = search->dentry;
			search->distance = PEEK(mount, search->mount, mnt_mountpoint) != search->mount_point;
		}
	} else if (search->ancestor != PEEK(mount, search->mount, mnt.mnt_root)) {
		parent = PEEK(dentry, search->ancestor, d_parent);
		search->ancestor = parent == search->ancestor ? 0 : parent;
		search->distance += 2;
	} else {
		search->ancestor = 0;
		if (search->distance < search->least_distance) {
			search->least_distance = search->distance;
			search->nearest = search->mount;
		}
	}
	return false;
}

/* Of the namespace's mounts that show the dentry, the one that shows least else; or as above. */
PD_FUNCTION __u64 pd_nearest_mount_showing(__u64 dentry, __u64 namespace, __u64 mount_point)
{
	struct pd_nearest_mount search = {
	        .dentry = dentry, .namespace = namespace, .mount_point = mount_point, .least_distance = -1U};

	if (PD_LOOP(PD_MAX_MOUNTS_SEARCHED, pd_try_nearer_mount, &search) == PD_MAX_MOUNTS_SEARCHED)
		return PD_SEARCH_FAILED;
	return search.nearest;
}

#endif
