/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Feeds a path's components to an automaton, from the top down, though the kernel links them only upwards.
 *
 * The stack has no room for a whole path, and shared scratch space could be used up by another tenant. So
 * each climb keeps the next few components, and a checksum of all it passed. If the climb after the last one
 * gives the first one's checksum, nothing on the path was renamed or moved in between. That climb is needed
 * only if something on the host was.
 */
#ifndef PADDOCK_CORE_WALK_H
#define PADDOCK_CORE_WALK_H

#include "bpf-lsm/core/lock_counts.h"
#include "bpf-lsm/match/scan.h"

#define PD_WINDOW 4
#define PD_WALK_TRIES 8
/* Also how long to wait for a rename that is half done on another CPU. */
#define PD_MAX_WALK_TURNS (1 << 23)

/* An enum pd_reason to deny for, or one of these. */
enum {
	PD_WALK_DONE = 0,
	PD_WALK_ESCAPED = PD_REASONS, /* the dentry is not beneath where the route should end */
	PD_HOP_COMPONENT,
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

/* To be read before the dentry's parent and name. */
PD_INLINE __u32 pd_dentry_sequence(__u64 dentry)
{
	__u32 sequence = PEEK(dentry, dentry, d_seq.seqcount.sequence);

	PD_FENCE();
	return sequence;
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

/* One step up. With PD_HOP_COMPONENT it has left a dentry whose name is part of the path. */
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
	sequence = pd_dentry_sequence(climber->dentry);
	if (sequence & 1)
		return PD_HOP_AGAIN;
	parent = PEEK(dentry, climber->dentry, d_parent);
	if (parent == climber->dentry)
		return climber->stop ? PD_WALK_ESCAPED : PD_WALK_DONE;
	if (!parent)
		return PD_BY_UNREADABLE;
	climber->checksum = pd_mix(climber->checksum + sequence, climber->dentry);
	climber->dentry = parent;
	return PD_HOP_COMPONENT;
}

/* In place of a mount: the components are texts, laid out as in a struct pd_former_path. */
#define PD_TEXTS (-1ULL)

PD_INLINE int pd_hop_over_text(struct pd_climber *climber)
{
	if (climber->dentry == climber->stop)
		return PD_WALK_DONE;
	climber->dentry += PD_FORMER_COMPONENT_SIZE;
	return PD_HOP_COMPONENT;
}

struct pd_walk {
	pd_table table;
	/* A climb and a scan take turns, and only the state lasts from one to the next. This saves stack. */
	union {
		struct pd_scan scan;
		struct {
			struct pd_state state;
			struct pd_climber climber;
		};
	};
	__u64 mount, dentry; /* where each climb starts */
	struct pd_end end;
	__u64 top;               /* afterwards: the mount that holds the topmost component */
	__u64 window[PD_WINDOW]; /* by height above the start */
	__u32 checksum;
	__u32 changes; /* pd_path_changes(), before the first climb */
	__u16 depth;
	__u16 left; /* components not yet matched: the window has the highest of those */
	__u8 result;
	__u8 climbing;
	__u8 tries;
};

_Static_assert(!__builtin_offsetof(struct pd_scan, state), "the walk's state is the scan's");

#define PD_DEPTH_UNKNOWN (PD_MAX_DEPTH + 1)

PD_INLINE void pd_begin_climb(struct pd_walk *walk)
{
	/* This climb vouches for all that was read before it. */
	PD_FENCE();
	pd_climber_enter(&walk->climber, &walk->end, walk->mount, walk->dentry);
	walk->climber.checksum = 0;
	walk->depth = 0;
	walk->top = walk->mount;
	walk->result = PD_BY_TORN_WALK;
	walk->climbing = true;
}

/* Returns true at the end of the climb. */
PD_INLINE bool pd_climb_hop(struct pd_walk *walk)
{
	__u64 dentry = walk->climber.dentry;
	int hop = walk->mount == PD_TEXTS ? pd_hop_over_text(&walk->climber)
	                                  : pd_hop(&walk->climber, &walk->end);

	if (hop == PD_HOP_AGAIN)
		return false;
	if (hop != PD_HOP_COMPONENT || walk->depth == PD_MAX_DEPTH) {
		walk->result = hop == PD_HOP_COMPONENT ? PD_BY_TOO_DEEP : hop;
		return true;
	}
	if (walk->depth < walk->left)
		walk->window[walk->depth % PD_WINDOW] = dentry;
	walk->depth++;
	walk->top = walk->climber.mount;
	return false;
}

/* Returns whether the window has components to match. */
PD_INLINE bool pd_end_climb(struct pd_walk *walk)
{
	walk->climbing = false;
	if (walk->left == PD_DEPTH_UNKNOWN) {
		walk->checksum = walk->climber.checksum;
		walk->left = walk->depth;
	} else if (walk->result || walk->checksum != (__u32)walk->climber.checksum) {
		walk->result = PD_BY_TORN_WALK;
	}
	return !walk->result && walk->left && walk->state.transitions;
}

PD_INLINE void pd_begin_next_component(struct pd_walk *walk)
{
	__u64 dentry = walk->window[--walk->left % PD_WINDOW];

	walk->scan.bytes = walk->mount == PD_TEXTS ? dentry : PEEK(dentry, dentry, d_name.name);
	pd_begin_component(&walk->scan, PD_UNTIL_NUL);
}

/* What a turn works on. The walk is a caller's, so the verifier knows nothing of it. */
struct pd_walker {
	struct pd_walk *walk;
	struct pd_lines lines;
	__u32 transitions, info; /* of the state at the start. The stack has no room for all of it. */
};

/* Returns false if it gives up. Until a component is matched, the state denies everything. */
PD_INLINE bool pd_begin_again(const struct pd_walker *walker)
{
	struct pd_walk *walk = walker->walk;

	pd_state_break(&walk->state);
	walk->state.transitions = walker->transitions;
	walk->state.info = walker->info;
	walk->left = PD_DEPTH_UNKNOWN;
	return ++walk->tries < PD_WALK_TRIES;
}

/* One hop of a climb, or one step of a scan. */
static long pd_walk_turn(__u64 iteration, const struct pd_walker *walker)
{
	struct pd_walk *walk = walker->walk;
	bool has_component;

	if (walk->climbing) {
		if (!pd_climb_hop(walk))
			return false;
		has_component = pd_end_climb(walk);
		if (!has_component && (walk->result != PD_BY_TORN_WALK || !pd_begin_again(walker)))
			return true;
	} else {
		if (pd_advance_scan(&walker->lines, &walk->scan))
			return false;
		pd_end_component(&walker->lines, &walk->scan);
		PD_SAVE_STACK();
		if ((!walk->left || !walk->state.transitions) && pd_no_path_changed(walk->changes))
			return true;
		has_component = walk->left % PD_WINDOW && walk->state.transitions;
	}
	if (has_component)
		pd_begin_next_component(walk);
	else
		pd_begin_climb(walk);
	return false;
}

/*
 * Advances the state over the components between the dentry, or with none the mount's root, and the
 * end. A state with no transitions makes it a mere climb, but the table must still be readable. Returns
 * PD_WALK_DONE, or why not.
 */
PD_FUNCTION int pd_walk(struct pd_walk *walk, __u64 mount, __u64 dentry, __u64 end_mount, __u64 end_dentry)
{
	struct pd_lines lines;

	if (!walk)
		return PD_BY_UNREADABLE;
	walk->mount = mount;
	walk->dentry = dentry;
	walk->end = (struct pd_end){end_mount, end_dentry};
	walk->left = PD_DEPTH_UNKNOWN;
	walk->tries = 0;
	walk->changes = pd_path_changes();
	pd_begin_climb(walk);
	if (!pd_lines_open(&lines, walk->table))
		return PD_BY_UNREADABLE;
	{
		void *turn = pd_unknown_body(pd_walk_turn);
		struct pd_walker walker = {walk, lines, walk->state.transitions, walk->state.info};

		if (bpf_loop(PD_MAX_WALK_TURNS, turn, &walker, 0) == PD_MAX_WALK_TURNS)
			return PD_BY_TORN_WALK;
	}
	/* The path had components at first, and then none. */
	return walk->result ?: walk->tries && !walk->depth ? PD_BY_TORN_WALK : PD_WALK_DONE;
}

/* As pd_walk(), down so many components of a struct pd_former_path. */
PD_INLINE int pd_walk_texts(struct pd_walk *walk, __u64 components, __u64 depth)
{
	return pd_walk(walk, PD_TEXTS, components, PD_TEXTS, components + depth * PD_FORMER_COMPONENT_SIZE);
}

/* Whether the dentry is beneath `end_dentry`, within its mount: PD_WALK_DONE, or why not. */
PD_INLINE int pd_climb(struct pd_walk *walk, __u64 mount, __u64 dentry, __u64 end_dentry)
{
	walk->state.transitions = 0;
	return pd_walk(walk, mount, dentry, mount, end_dentry);
}

#endif
