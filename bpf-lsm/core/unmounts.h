/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Remembers where the host had a directory mounted, for the containers that keep it after the host has let
 * go.
 */
#ifndef PADDOCK_CORE_UNMOUNTS_H
#define PADDOCK_CORE_UNMOUNTS_H

#include "bpf-lsm/core/mount_lists.h"
#include "bpf-lsm/core/mounts.h"
#include "bpf-lsm/core/tenants.h"

struct pd_noting {
	struct {
		struct pd_climber climber;
		struct pd_end end;
	} climb;
	struct pd_former_path *path;
};

PD_LOOP_BODY_CHANGING(pd_note_component, struct pd_noting, noting, &noting->climb)
{
	struct pd_former_path *path = noting->path;
	__u64 dentry = noting->climb.climber.dentry, name, depth;
	int hop = pd_hop(&noting->climb.climber, &noting->climb.end);

	if (hop != PD_HOP_COMPONENT) {
		path->complete = hop == PD_WALK_DONE;
		return hop != PD_HOP_AGAIN;
	}
	if (PEEK(dentry, dentry, d_name.len) >= PD_FORMER_COMPONENT_SIZE)
		return true;
	name = PEEK(dentry, dentry, d_name.name);
	/* After the reads above, or clang spills it before the check. */
	depth = READ_ONCE(path->depth);
	PD_CHECKED_HERE(depth);
	if (depth >= PD_FORMER_DEPTH)
		return true;
	pd_copy_text(path->component[depth], PD_FORMER_COMPONENT_SIZE - 1, name);
	path->depth = depth + 1;
	return false;
}

/* From the mount's root, up to the root of the file system of `end_mount`, or with none to the host's root.
 */
PD_INLINE void pd_note_path(struct pd_former_path *path, __u64 mount, __u64 end_mount)
{
	struct pd_noting noting = {.climb.end.mount = end_mount, .path = path};

	path->complete = false;
	path->depth = 0;
	pd_climber_enter(&noting.climb.climber, &noting.climb.end, mount, 0);
	PD_LOOP(PD_MAX_WALK_TURNS, pd_note_component, &noting);
}

PD_INLINE __u64 pd_inode_number(__u64 dentry)
{
	return PEEK(inode, PEEK(dentry, dentry, d_inode), i_ino);
}

/* The note holds no reference, so the dentry may have been freed, and its address used again. */
PD_INLINE bool pd_is_note_of(const struct pd_former_mount *former, __u64 dentry)
{
	return former->file_system == PEEK(dentry, dentry, d_sb) && former->inode == pd_inode_number(dentry);
}

static long pd_sweep_unmount(void *map, const __u64 *dentry, const struct pd_former_mount *former,
                             const __u64 *freed)
{
	/* One that is still being written has no file system yet. */
	if (!READ_ONCE(former->file_system))
		return 0;
	PD_FENCE();
	if (former->file_system == *freed || !pd_is_note_of(former, *dentry))
		bpf_map_delete_elem(map, dentry);
	return 0;
}

/* Drops the notes of a file system that is being freed, if that is not 0, and of directories that are gone.
 */
PD_INLINE void pd_sweep_unmounts(__u64 freed)
{
	bpf_for_each_map_elem(&unmounted, pd_sweep_unmount, &freed, 0);
}

/*
 * Only the host's last path to a directory is worth a note. No user may fill the map: not through FUSE, and
 * not by logging out, which unmounts an emptied tmpfs of theirs.
 */
PD_INLINE bool pd_unmount_needs_note(__u64 mount)
{
	__u64 root = pd_mount_root(mount), host = pd_host_namespace();

	if (PEEK(mount, mount, mnt_ns) != host || PEEK(cred, pd_current_credentials(), uid.val) ||
	    (pd_magic_of(root) == K_TMPFS_MAGIC && PEEK(inode, PEEK(dentry, root, d_inode), i_uid.val)))
		return false;
	return pd_next_mount_showing(root, host, 0) == mount && !pd_next_mount_showing(root, host, mount);
}

/* Before an unmount. A function of its own, so that its stack does not add to that of the hook's check. */
PD_FUNCTION int pd_note_unmount(__u64 mount)
{
	__u64 root = pd_mount_root(mount);
	struct pd_former_mount *former;

	if (!pd_unmount_needs_note(mount))
		return 0;
	pd_sweep_unmounts(0);
	former = pd_open_entry(&unmounted, &root);
	if (!former) {
		__sync_fetch_and_add(&live.unnoted_unmounts, 1);
		return 0;
	}
	former->inode = pd_inode_number(root);
	PD_FENCE();
	former->file_system = PEEK(dentry, root, d_sb);
	former->device = PEEK(super_block, former->file_system, s_dev);
	former->magic = pd_magic_of(root);
	pd_note_path(&former->on_host, mount, 0);
	pd_note_path(&former->inner, mount, mount);
	return 0;
}

/* Stops at the nearest ancestor that has a note, or at 0. */
PD_LOOP_BODY(pd_try_former_root, __u64, dentry)
{
	const struct pd_former_mount *former = bpf_map_lookup_elem(&unmounted, dentry);
	__u64 parent = PEEK(dentry, *dentry, d_parent);

	if (former && pd_is_note_of(former, *dentry))
		return true;
	*dentry = parent == *dentry ? 0 : parent;
	return !*dentry;
}

/* The directory at or above this one that the host once had mounted, or 0. */
PD_INLINE __u64 pd_find_former_root(__u64 dentry)
{
	/* Whoever has seen that a mount is gone must see the note from before that. */
	PD_FENCE();
	PD_LOOP(PD_MAX_WALK_TURNS, pd_try_former_root, &dentry);
	return dentry;
}

#endif
