/* SPDX-License-Identifier: GPL-2.0-only */
/* Works out where a mount stands, as one boundary's automata see it. */
#ifndef PADDOCK_CORE_MOUNTS_H
#define PADDOCK_CORE_MOUNTS_H

#include "bpf-lsm/core/instances.h"
#include "bpf-lsm/core/walk.h"

enum pd_place_flag {
	PD_PLACE_DEFAULT_ALLOW = 1,
	PD_PLACE_HOST_ROOT = 2,  /* its mount tree has the host's root */
	PD_PLACE_HOST_MOUNT = 4, /* PD_IF_HOST_MOUNT holds */
	PD_PLACE_FOREIGN = 8,    /* not in the caller's mount namespace */
	PD_PLACE_INTERNAL = 16,  /* the kernel's own, for pipes and the like */
	PD_PLACE_MEMFD = 32,
	PD_PLACE_UNUSUAL = 64, /* more than path rules apply, or the depth limit is near */
	PD_PLACE_ROOT = 128,   /* from root_mount.h, which leaves PD_PLACE_HOST_ROOT to be worked out */
};

struct pd_place {
	struct pd_state view[PD_VIEWS]; /* at the mount's root */
	__u16 depth;
	__u8 flags;
	__u8 failure; /* enum pd_reason */
	__u32 magic;
};

/* The shortcut takes no file that lies deeper in its mount. */
#define PD_FAST_DEPTH 12

PD_INLINE __u64 pd_host_root(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live ? PEEK(fs_struct, PEEK(task_struct, live->init_task, fs), root.dentry) : 0;
}

/* A place being worked out, with the subject whose tables it is for. */
struct pd_survey {
	struct pd_subject subject;
	struct pd_place place;
};

/* An assignment would make the compiler keep the destination's address on the stack. */
PD_INLINE void pd_set_state(struct pd_state *state, const struct pd_state *value)
{
	WRITE_ONCE(((__u64 *)state)[0], ((const __u64 *)value)[0]);
	WRITE_ONCE(((__u64 *)state)[1], ((const __u64 *)value)[1]);
}

/* Advances one view over the names from `dentry`, or with none from the mount's root, up to `end`. */
PD_INLINE void pd_walk_view(struct pd_walk *walk, struct pd_place *place, __u64 view, __u64 mount,
                            __u64 dentry, struct pd_end end)
{
	int result;

	if (view != PD_VIEW_VISIBLE && !place->view[view].transitions)
		return;
	pd_set_state(&walk->scan.state, &place->view[view]);
	result = pd_walk(walk, mount, dentry, end.mount, end.dentry);
	pd_set_state(&place->view[view], &walk->scan.state);
	if (view == PD_VIEW_VISIBLE)
		place->depth += walk->depth;
	if (result)
		place->failure = result;
	else if (place->depth > PD_MAX_DEPTH)
		place->failure = PD_BY_TOO_DEEP;
	barrier();
}

/* Starts the host's view in this mount's file system. Returns whether a `host` rule knows it. */
PD_INLINE bool pd_start_on_host(pd_table table, struct pd_state *state, __u64 mount)
{
	__u64 file_system = PEEK(mount, mount, mnt.mnt_sb);
	__u32 magic = PEEK(super_block, file_system, s_magic), root_generation = 0;

	if (magic == K_TMPFS_MAGIC)
		root_generation = PEEK(inode, PEEK(dentry, PEEK(super_block, file_system, s_root), d_inode),
		                       i_generation);
	return pd_start_view(table, state, PD_VIEW_HOST, PEEK(super_block, file_system, s_dev), magic,
	                     root_generation);
}

PD_INLINE __u8 pd_file_system_flags(__u32 magic)
{
	return magic == K_CGROUP2_SUPER_MAGIC || magic == K_MQUEUE_MAGIC ? PD_PLACE_UNUSUAL : 0;
}

/* Starts the visible and file-system views. Returns false if the tables cannot be read. */
PD_INLINE bool pd_start_place(pd_table table, struct pd_place *place, __u32 magic)
{
	const struct pd_block *block = pd_line(table, PD_LINE_BLOCK);

	*place = (struct pd_place){.magic = magic, .flags = pd_file_system_flags(magic)};
	if (!block) {
		place->failure = PD_BY_UNREADABLE;
		return false;
	}
	if (block->flags & PD_BLOCK_DEFAULT_ALLOW)
		place->flags |= PD_PLACE_DEFAULT_ALLOW;
	pd_set_state(&place->view[PD_VIEW_VISIBLE], &block->visible);
	pd_start_view(table, &place->view[PD_VIEW_FS], PD_VIEW_FS, 0, magic, 0);
	return true;
}

/* Returns false if that is all: the kernel's own mounts have no names. */
PD_INLINE bool pd_start_survey(pd_table table, struct pd_place *place, __u64 mount)
{
	__u32 magic = PEEK(super_block, PEEK(mount, mount, mnt.mnt_sb), s_magic);
	bool memory = magic == K_TMPFS_MAGIC || magic == K_HUGETLBFS_MAGIC;

	if (!(PEEK(mount, mount, mnt.mnt_flags) & K_MNT_INTERNAL))
		return pd_start_place(table, place, magic);
	*place = (struct pd_place){.magic = magic, .flags = pd_file_system_flags(magic)};
	place->flags |= memory ? PD_PLACE_MEMFD : PD_PLACE_INTERNAL;
	return false;
}

#define PD_MAX_NESTED_MOUNTS 16

/*
 * Starts the host's view at the nearest mount, from this one up, whose file system a `host` rule knows, and
 * returns that mount or 0. One that was made after the policy and came along with its parent continues its
 * mount point.
 */
PD_INLINE __u64 pd_start_host_view(pd_table table, struct pd_place *place, __u64 mount, __u64 top)
{
	PD_ROLLED
	for (int nested = 0; nested < PD_MAX_NESTED_MOUNTS; nested++) {
		if (pd_start_on_host(table, &place->view[PD_VIEW_HOST], mount))
			return mount;
		if (mount == top)
			return 0;
		mount = PEEK(mount, mount, mnt_parent);
		if (mount == top && !(place->flags & PD_PLACE_HOST_ROOT))
			return 0;
	}
	place->failure = PD_BY_TOO_DEEP;
	return 0;
}

/* Others' volumes look like one's own when they came along with a guarded parent, as under `-v /:/host`. */
PD_INLINE bool pd_came_with_parent(struct pd_walk *walk, __u64 mount, __u64 top)
{
	const struct pd_state *state = &walk->scan.state;
	__u64 parent = PEEK(mount, mount, mnt_parent);

	if (parent == top)
		return false;
	pd_start_on_host(walk->scan.table, &walk->scan.state, parent);
	return pd_walk(walk, parent, 0, parent, 0) ||
	       (PD_INFO_REACH_MOUNTED(state->info) && !(state->summary.allowed & PD_SUMMARY_OWN));
}

PD_FUNCTION int pd_survey_mount(pd_table table, struct pd_place *place, __u64 mount)
{
	struct pd_walk walk = {.scan.table = table};
	__u64 top, base;

	if (!place || !pd_start_survey(table, place, mount))
		return 0;
	pd_walk_view(&walk, place, PD_VIEW_FS, mount, 0, (struct pd_end){.mount = mount});
	pd_walk_view(&walk, place, PD_VIEW_VISIBLE, mount, 0, (struct pd_end){0});
	top = walk.top;
	if (place->depth > PD_MAX_DEPTH - PD_FAST_DEPTH)
		place->flags |= PD_PLACE_UNUSUAL;
	if (pd_mount_root(top) == pd_host_root())
		place->flags |= PD_PLACE_HOST_ROOT;
	barrier();
	base = pd_start_host_view(walk.scan.table, place, mount, top);
	if (!base)
		return 0;
	pd_walk_view(&walk, place, PD_VIEW_HOST, mount, 0, (struct pd_end){.mount = base});
	if (place->flags & PD_PLACE_HOST_ROOT || pd_climb(&walk, base, 0, pd_mount_root(top)) == PD_WALK_DONE)
		return 0;
	if (!(place->view[PD_VIEW_HOST].summary.allowed & PD_SUMMARY_OWN) ||
	    pd_came_with_parent(&walk, mount, top))
		place->flags |= PD_PLACE_HOST_MOUNT;
	return 0;
}

#endif
