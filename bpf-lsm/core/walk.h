/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Feeds a path's names to an automaton, from the top down, though the kernel links them only upwards.
 *
 * The stack has no room for a whole path, and shared scratch space could be used up by another tenant. So
 * each climb keeps the next few names, and a checksum of all it passed. If the climb after the last name
 * gives the first one's checksum, nothing on the path was renamed or moved in between.
 */
#ifndef PADDOCK_CORE_WALK_H
#define PADDOCK_CORE_WALK_H

#include "bpf-lsm/match/names.h"

#define PD_WINDOW 4
#define PD_WALK_TRIES 8
/* Also how long to wait for a rename that is half done on another CPU. */
#define PD_MAX_HOPS (1 << 20)

/* An enum pd_reason to deny for, or one of these. */
enum {
	PD_WALK_DONE = 0,
	PD_WALK_ESCAPED = PD_REASONS, /* the dentry is not beneath where the route should end */
	PD_HOP_NAME,
	PD_HOP_AGAIN,
};

/* A climb goes up across mounts until `mount`, and there until `dentry`. */
struct pd_end {
	__u64 mount;  /* 0: to the top of the mount tree */
	__u64 dentry; /* 0: to the root of the file system */
};

struct pd_climber {
	__u64 mount;
	__u64 dentry;
	__u64 stop; /* in this mount */
	__u64 checksum;
};

PD_INLINE __u64 pd_mount_root(__u64 mount)
{
	return PEEK(mount, mount, mnt.mnt_root);
}

/* A dentry of 0 is the mount's root. */
PD_INLINE void pd_climber_enter(struct pd_climber *climber, const struct pd_end *end, __u64 mount,
                                __u64 dentry)
{
	__u64 root = pd_mount_root(mount);

	climber->mount = mount;
	climber->dentry = dentry ?: root;
	climber->stop = mount == end->mount ? end->dentry : root;
}

/* A mount is its own parent at the top of a tree, and for a moment while it moves. */
PD_INLINE bool pd_is_being_moved(__u64 parentless)
{
	__u64 root = PEEK(mnt_namespace, PEEK(mount, parentless, mnt_ns), root);

	return root && root != parentless;
}

/* One step up. With PD_HOP_NAME it has left a dentry whose name is part of the path. */
PD_INLINE int pd_hop(struct pd_climber *climber, const struct pd_end *end)
{
	__u64 parent, sequence;

	if (climber->dentry == climber->stop) {
		if (climber->mount == end->mount)
			return PD_WALK_DONE;
		parent = PEEK(mount, climber->mount, mnt_parent);
		if (parent == climber->mount && pd_is_being_moved(parent))
			return PD_HOP_AGAIN;
		if (parent == climber->mount)
			return end->mount ? PD_WALK_ESCAPED : PD_WALK_DONE;
		if (!parent)
			return PD_BY_UNREADABLE;
		pd_climber_enter(climber, end, parent, PEEK(mount, climber->mount, mnt_mountpoint));
		climber->checksum = pd_mix(climber->checksum, parent);
		return PD_HOP_AGAIN;
	}
	sequence = PEEK(dentry, climber->dentry, d_seq.seqcount.sequence);
	if (sequence & 1)
		return PD_HOP_AGAIN;
	parent = PEEK(dentry, climber->dentry, d_parent);
	if (parent == climber->dentry)
		return climber->stop ? PD_WALK_ESCAPED : PD_WALK_DONE;
	if (!parent)
		return PD_BY_UNREADABLE;
	climber->checksum = pd_mix(climber->checksum + sequence, climber->dentry);
	climber->dentry = parent;
	return PD_HOP_NAME;
}

struct pd_walk {
	pd_table table;
	struct pd_state state;
	__u64 mount, dentry; /* where each climb starts */
	struct pd_end end;
	__u64 window[PD_WINDOW]; /* by height above the start */
	__u64 top;               /* the mount that holds the topmost name */
	__u32 checksum;
	__u16 depth;
	__u16 left;  /* names not yet matched: the window is the highest of those */
	__u16 floor; /* `left` when the window is used up */
	__u16 result;
	__u32 length;
};

struct pd_climbing {
	struct pd_climber climber;
	struct pd_walk *walk;
};

PD_LOOP_FORGET(pd_climb_hop, struct pd_climber)

static long pd_climb_hop(__u64 iteration, struct pd_climbing *climbing)
{
	struct pd_walk *walk = climbing->walk;
	__u64 dentry = climbing->climber.dentry;
	int hop = pd_hop(&climbing->climber, &walk->end);

	if (hop == PD_HOP_AGAIN)
		return false;
	if (hop != PD_HOP_NAME || walk->depth == PD_MAX_DEPTH) {
		walk->result = hop == PD_HOP_NAME ? PD_BY_TOO_DEEP : hop;
		return true;
	}
	if (walk->depth < walk->left)
		walk->window[walk->depth % PD_WINDOW] = dentry;
	walk->depth++;
	walk->top = climbing->climber.mount;
	return false;
}

/* Refills the window. Returns whether there is a name to match. */
PD_FUNCTION int pd_climb(struct pd_walk *walk)
{
	struct pd_climbing climbing;

	if (!walk)
		return false;
	climbing = (struct pd_climbing){.walk = walk};
	pd_climber_enter(&climbing.climber, &walk->end, walk->mount, walk->dentry);
	walk->depth = 0;
	walk->top = walk->mount;
	walk->result = PD_BY_TORN_WALK;
	pd_climb_hop_forget(&climbing.climber);
	bpf_loop(PD_MAX_HOPS, pd_climb_hop, &climbing, 0);
	pd_climb_hop_forget(&climbing.climber);
	if (walk->left > PD_MAX_DEPTH) {
		walk->checksum = climbing.climber.checksum;
		walk->left = walk->depth;
	} else if (walk->result || walk->checksum != (__u32)climbing.climber.checksum) {
		walk->result = PD_BY_TORN_WALK;
	}
	walk->floor = walk->left - PD_WINDOW;
	return !walk->result && walk->left && walk->state.fan;
}

/* Takes the next dentry from the window. Returns the address of its name, and sets `length`. */
PD_FUNCTION __u64 pd_next_name(struct pd_walk *walk)
{
	__u64 dentry;

	if (!walk)
		return 0;
	dentry = walk->window[--walk->left % PD_WINDOW];
	walk->length = PEEK(dentry, dentry, d_name.len);
	return PEEK(dentry, dentry, d_name.name);
}

PD_LOOP_BODY(pd_take_name, struct pd_walk, walk)
{
	__u64 name;

	if ((!walk->left || !walk->state.fan || walk->left == walk->floor) && !pd_climb(walk))
		return true;
	name = pd_next_name(walk);
	pd_step_name(&walk->table, &walk->state, name, walk->length);
	return false;
}

PD_INLINE void pd_walk_rewind(struct pd_walk *walk)
{
	walk->floor = walk->left = PD_MAX_DEPTH + 1;
}

/* Advances the state over the names. */
PD_INLINE void pd_walk_once(struct pd_walk *walk)
{
	pd_walk_rewind(walk);
	PD_LOOP(PD_MAX_DEPTH + 1, pd_take_name, walk);
}

/* Only climbs. Returns PD_WALK_DONE, or why not. */
PD_INLINE int pd_climb_once(struct pd_walk *walk)
{
	pd_walk_rewind(walk);
	pd_climb(walk);
	return walk->result;
}

#endif
