/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Locates the commonest mount without a walk: a whole file system at the root of the caller's namespace. It
 * has no components above it, so each view is at its start, and there is no directory to watch.
 */
#ifndef PADDOCK_CORE_ROOT_MOUNT_H
#define PADDOCK_CORE_ROOT_MOUNT_H

#include "bpf-lsm/core/mount_cache.h"

PD_INLINE bool pd_is_first_over(__u64 mount, const struct mount *beneath)
{
	return (__u64)READ_ONCE(beneath->mnt_mounts.next) == mount + OFFSET(mount, mnt_child) &&
	       PEEK(mount, mount, mnt_mountpoint) == (__u64)beneath->mnt.mnt_root;
}

/*
 * A namespace's own root is an empty file system of the kernel's, and what tasks see as theirs is mounted
 * over that. On 7.x, rootfs may lie between the two.
 */
PD_INLINE bool pd_covers_rootfs(__u64 mount, const struct mnt_namespace *namespace)
{
	__u64 parent;

	if (pd_is_first_over(mount, namespace->root))
		return true;
	parent = PEEK(mount, mount, mnt_parent);
	return pd_is_first_over(parent, namespace->root) &&
	       PEEK(mount, mount, mnt_mountpoint) == pd_mount_root(parent);
}

/* Whether the caller's mount namespace has the host's root. A `chroot` into a mount of that does not count.
 */
PD_INLINE bool pd_has_host_root(void)
{
	const struct task_struct *task = pd_current();
	__u64 mount = pd_mount_of(pd_address(task->fs->root.mnt));

	return pd_own_namespace() == pd_host_namespace() ||
	       (pd_mount_root(mount) == pd_host_root() && pd_covers_rootfs(mount, task->nsproxy->mnt_ns));
}

/* `namespace` is the caller's. Returns false for any other mount, and while any mount is changing. */
static __noinline int pd_locate_root(struct pd_check *check, const struct vfsmount *mount,
                                     const struct mnt_namespace *namespace)
{
	const struct super_block *file_system = mount->mnt_sb;
	__u32 magic = file_system->s_magic;
	struct pd_cached_mount *cached;
	struct pd_epoch epoch;

	/* In a user namespace the root may be of the workload's own choosing. */
	if (mount->mnt_root != file_system->s_root || namespace->user_ns->level)
		return false;
	epoch = pd_epoch_of(namespace);
	/* A change that the epoch counts is over once the lock is free. A later one ends the epoch. */
	if (pd_mount_count() & 1 || !pd_covers_rootfs(check->mount, namespace))
		return false;
	if (!pd_start_location(pd_instance_table(&check->subject), &check->location, magic))
		return false;
	/* One that the tables do not know may have a path on the host. */
	if (!pd_start_inner_views(pd_instance_table(&check->subject), &check->location, check->mount) &&
	    !pd_serves_containers(magic))
		return false;
	check->location.flags |= PD_LOCATION_ROOT;
	check->location.in_root = true;
	cached = pd_cached_mount(&check->subject, check->mount);
	if (pd_mount_cache_claim(cached, &check->subject, epoch)) {
		cached->location = check->location;
		cached->mount = check->mount;
		pd_seq_write_end(&cached->sequence);
	}
	return true;
}

#endif
