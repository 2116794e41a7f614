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
	__u64 file_system, namespace;
	__u64 mount;
	__u64 complete;
};

PD_LOOP_BODY(pd_try_mount, struct pd_mount_search, search)
{
	search->mount = pd_next_mount_of(search->file_system, search->mount);
	/* A mount that was just removed leads nowhere, so start again. */
	if (search->mount && PEEK(mount, search->mount, mnt.mnt_sb) != search->file_system) {
		search->mount = 0;
		return false;
	}
	if (search->mount && PEEK(mount, search->mount, mnt_ns) != search->namespace)
		return false;
	search->complete = true;
	return true;
}

#define PD_SEARCH_FAILED 1

/* As pd_next_mount_of(), among those in one namespace; or PD_SEARCH_FAILED. It may repeat earlier ones. */
PD_FUNCTION __u64 pd_next_mount_in(__u64 namespace, __u64 file_system, __u64 mount)
{
	struct pd_mount_search search = {file_system, namespace, mount, false};

	PD_LOOP(PD_MAX_MOUNTS_SEARCHED, pd_try_mount, &search);
	return search.complete ? search.mount : PD_SEARCH_FAILED;
}

#endif
