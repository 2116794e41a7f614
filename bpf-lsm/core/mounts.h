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

/*
 * Advances one view over the names from `dentry` up to the root of `last`, or with no dentry from the mount's
 * root up to the root of the file system of `last`, or with neither to the top of the tree. Returns the mount
 * that holds the topmost name, or 0 if the walk was torn and is worth another try.
 */
PD_FUNCTION __u64 pd_try_walk(struct pd_survey *survey, __u64 view, __u64 mount, __u64 dentry, __u64 last)
{
	struct pd_walk walk = {.mount = mount, .dentry = dentry, .end.mount = last};
	struct pd_state *state;

	PD_CLAMP(view, PD_VIEWS - 1);
	if (!survey)
		return 0;
	state = &survey->place.view[view];
	walk.table = pd_instance_table(&survey->subject);
	walk.state = *state;
	if (dentry)
		walk.end.dentry = pd_mount_root(last);
	pd_walk_once(&walk);
	if (walk.result == PD_BY_TORN_WALK)
		return 0;
	*state = walk.state;
	if (view == PD_VIEW_VISIBLE)
		survey->place.depth += walk.depth;
	if (walk.result)
		survey->place.failure = walk.result;
	else if (survey->place.depth > PD_MAX_DEPTH)
		survey->place.failure = PD_BY_TOO_DEEP;
	return walk.top;
}

PD_INLINE __u64 pd_walk_view(struct pd_survey *survey, enum pd_view view, __u64 mount, __u64 dentry,
                             __u64 last)
{
	if (view != PD_VIEW_VISIBLE && !survey->place.view[view].fan)
		return 0;
	PD_ROLLED
	for (int tries = 0; tries < PD_WALK_TRIES; tries++) {
		__u64 top = pd_try_walk(survey, view, mount, dentry, last);

		if (top)
			return top;
	}
	survey->place.failure = PD_BY_TORN_WALK;
	return 0;
}

/* The line where `host` rules start for this mount's file system, or 0. */
PD_FUNCTION __u32 pd_host_start(pd_table table, __u64 mount)
{
	__u64 file_system = PEEK(mount, mount, mnt.mnt_sb);
	__u32 magic = PEEK(super_block, file_system, s_magic), birth = 0;

	if (magic == K_TMPFS_MAGIC)
		birth = PEEK(inode, PEEK(dentry, PEEK(super_block, file_system, s_root), d_inode),
		             i_generation);
	return pd_find_words(table, PD_SPACE_HOST_FS, PEEK(super_block, file_system, s_dev), magic, birth);
}

/* Starts the visible and file-system views. Returns false for the kernel's own mounts, which have no names.
 */
PD_FUNCTION int pd_start_survey(struct pd_survey *survey, __u64 mount)
{
	const struct pd_block *block;
	struct pd_place *place;
	pd_table table;

	if (!survey)
		return false;
	place = &survey->place;
	*place = (struct pd_place){.magic = PEEK(super_block, PEEK(mount, mount, mnt.mnt_sb), s_magic)};
	if (place->magic == K_CGROUP2_SUPER_MAGIC || place->magic == K_MQUEUE_MAGIC)
		place->flags = PD_PLACE_UNUSUAL;
	if (PEEK(mount, mount, mnt.mnt_flags) & K_MNT_INTERNAL) {
		bool memory = place->magic == K_TMPFS_MAGIC || place->magic == K_HUGETLBFS_MAGIC;

		place->flags |= memory ? PD_PLACE_MEMFD : PD_PLACE_INTERNAL;
		return false;
	}
	table = pd_instance_table(&survey->subject);
	block = pd_line(table, PD_LINE_BLOCK);
	if (!block) {
		place->failure = PD_BY_UNREADABLE;
		return false;
	}
	if (block->flags & PD_BLOCK_DEFAULT_ALLOW)
		place->flags |= PD_PLACE_DEFAULT_ALLOW;
	place->view[PD_VIEW_VISIBLE] = block->visible;
	pd_start_state(table, pd_find_words(table, PD_SPACE_FS_TYPE, place->magic, 0, 0),
	               &place->view[PD_VIEW_FS]);
	return true;
}

#define PD_MAX_NESTED_MOUNTS 16

struct pd_base_search {
	pd_table table;
	__u64 mount, top;
	__u32 start;
	__u16 host_root, ended;
};

PD_LOOP_BODY(pd_try_base, struct pd_base_search, search)
{
	search->start = pd_host_start(search->table, search->mount);
	search->ended = search->start || search->mount == search->top;
	if (search->ended)
		return true;
	search->mount = PEEK(mount, search->mount, mnt_parent);
	search->ended = search->mount == search->top && !search->host_root;
	return search->ended != 0;
}

/*
 * Starts the host's view at the nearest mount, from this one up, whose file system a `host` rule knows, and
 * returns that mount or 0. One that was made after the policy and came along with its parent continues its
 * mount point.
 */
PD_FUNCTION __u64 pd_start_host_view(struct pd_survey *survey, __u64 mount, __u64 top)
{
	struct pd_base_search search = {.mount = mount, .top = top};

	if (!survey)
		return 0;
	search.table = pd_instance_table(&survey->subject);
	search.host_root = pd_mount_root(top) == pd_host_root();
	PD_LOOP(PD_MAX_NESTED_MOUNTS, pd_try_base, &search);
	survey->place.flags |= search.host_root ? PD_PLACE_HOST_ROOT : 0;
	if (!search.ended)
		survey->place.failure = PD_BY_TOO_DEEP;
	pd_start_state(search.table, search.start, &survey->place.view[PD_VIEW_HOST]);
	return search.start ? search.mount : 0;
}

PD_FUNCTION int pd_is_beneath_root(__u64 mount, __u64 top)
{
	struct pd_walk walk = {.mount = mount, .end = {mount, pd_mount_root(top)}};

	return pd_climb_once(&walk) == PD_WALK_DONE;
}

/* Others' volumes look like one's own when they came along with a guarded parent, as under `-v /:/host`. */
PD_FUNCTION int pd_came_with_parent(pd_table table, __u64 mount, __u64 top)
{
	struct pd_walk walk = {.table = table, .mount = PEEK(mount, mount, mnt_parent)};

	if (walk.mount == top)
		return false;
	walk.end.mount = walk.mount;
	pd_start_state(table, pd_host_start(table, walk.mount), &walk.state);
	pd_walk_once(&walk);
	return walk.result ||
	       (PD_SHAPE_REACH_MOUNTED(walk.state.shape) && !(walk.state.summary.allowed & PD_SUMMARY_OWN));
}

/* Its frame must stay small: the walks beneath it need all the stack that there is. */
PD_FUNCTION int pd_survey_mount(struct pd_survey *survey, __u64 mount)
{
	__u64 top, base;

	if (!survey || !pd_start_survey(survey, mount))
		return 0;
	pd_walk_view(survey, PD_VIEW_FS, mount, 0, mount);
	top = pd_walk_view(survey, PD_VIEW_VISIBLE, mount, 0, 0);
	if (survey->place.depth > PD_MAX_DEPTH - PD_FAST_DEPTH)
		survey->place.flags |= PD_PLACE_UNUSUAL;
	base = pd_start_host_view(survey, mount, top);
	if (!base)
		return 0;
	pd_walk_view(survey, PD_VIEW_HOST, mount, 0, base);
	if (survey->place.flags & PD_PLACE_HOST_ROOT || pd_is_beneath_root(base, top))
		return 0;
	if (!(survey->place.view[PD_VIEW_HOST].summary.allowed & PD_SUMMARY_OWN) ||
	    pd_came_with_parent(pd_instance_table(&survey->subject), mount, top))
		survey->place.flags |= PD_PLACE_HOST_MOUNT;
	return 0;
}

#endif
