/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Surveys the commonest mount without a walk: a whole file system at the root of the caller's namespace. It
 * has no names above it, so each view is at its start, and there is no directory to watch.
 */
#ifndef PADDOCK_CORE_ROOT_MOUNT_H
#define PADDOCK_CORE_ROOT_MOUNT_H

#include "bpf-lsm/core/check.h"

/* A namespace's own root is the kernel's rootfs, and what tasks see as theirs is mounted over that. */
PD_INLINE bool pd_covers_rootfs(__u64 mount, const struct mnt_namespace *namespace)
{
	const struct mount *rootfs = namespace->root;

	return (__u64)READ_ONCE(rootfs->mnt_mounts.next) == mount + OFFSET(mount, mnt_child) &&
	       PEEK(mount, mount, mnt_mountpoint) == (__u64)rootfs->mnt.mnt_root;
}

/* Returns false for any other mount, and while any mount is changing. */
static __noinline int pd_locate_root(struct pd_check *check, const struct vfsmount *mount)
{
	const struct mnt_namespace *namespace = pd_current()->nsproxy->mnt_ns;
	const struct super_block *file_system = mount->mnt_sb;
	const struct dentry *root = file_system->s_root;
	__u32 magic = file_system->s_magic, root_generation = 0;
	struct pd_known_mount *known;
	struct pd_epoch epoch;

	if (mount->mnt_root != root)
		return false;
	epoch = (struct pd_epoch){READ_ONCE(namespace->seq), READ_ONCE(namespace->event)};
	/* A change that the epoch counts is over once the lock is free. A later one ends the epoch. */
	if (pd_mount_count() & 1 || !pd_covers_rootfs(check->mount, namespace))
		return false;
	if (magic == K_TMPFS_MAGIC)
		root_generation = PEEK(inode, pd_address(pd_inode_of(root)), i_generation);
	if (!pd_start_place(pd_instance_table(&check->subject), &check->place, magic))
		return false;
	pd_start_view(pd_instance_table(&check->subject), &check->place.view[PD_VIEW_HOST], PD_VIEW_HOST,
	              file_system->s_dev, magic, root_generation);
	check->place.flags |= PD_PLACE_ROOT;
	known = pd_known_mount(&check->subject, check->mount);
	if (known && pd_claim_known_mount(known, &check->subject, epoch)) {
		known->place = check->place;
		known->watched_count = 0;
		known->mount = check->mount;
		pd_write_end(&known->sequence);
	}
	return true;
}

#endif
