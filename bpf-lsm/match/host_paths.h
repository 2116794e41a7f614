/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file system that was mounted after `apply` is unknown to the tables, so it goes by where the host has
 * mounted it. This is what the kernel and `explain` must agree on in choosing among those places.
 */
#ifndef PADDOCK_MATCH_HOST_PATHS_H
#define PADDOCK_MATCH_HOST_PATHS_H

#include "bpf-lsm/base/constants.h"
#include "bpf-lsm/match/components.h"

#include <linux/magic.h>

/* The most mounts of one file system on the host that are looked at. */
#define PD_MAX_HOST_MOUNTS 8

/* Of several paths to one mount, the first with the highest rank counts. */
PD_INLINE __u32 pd_host_path_rank(const struct pd_state *state)
{
	if (PD_INFO_REACH(state->info))
		return 4;
	if (PD_INFO_REACH_MOUNTED(state->info))
		return 3;
	return state->outcome || state->transitions ? 2 : 1;
}

/* A container's root or its view of the kernel is not the host's files, wherever the host mounts it too. */
PD_INLINE bool pd_serves_containers(__u32 magic)
{
	switch (magic) {
	case OVERLAYFS_SUPER_MAGIC:
	case NSFS_MAGIC:
	case PROC_SUPER_MAGIC:
	case SYSFS_MAGIC:
	case DEVPTS_SUPER_MAGIC:
	case K_MQUEUE_MAGIC:
	case CGROUP_SUPER_MAGIC:
	case CGROUP2_SUPER_MAGIC:
	case BPF_FS_MAGIC:
		return true;
	default:
		return false;
	}
}

#endif
