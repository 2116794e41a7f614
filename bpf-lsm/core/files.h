/* SPDX-License-Identifier: GPL-2.0-only */
/* Judges a file by its names. This is the whole answer; shortcut.h only reaches "allowed" sooner. */
#ifndef PADDOCK_CORE_FILES_H
#define PADDOCK_CORE_FILES_H

#include "bpf-lsm/core/cgroup_names.h"
#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/owners.h"
#include "bpf-lsm/core/peers.h"

#define PD_IS_TEXT(buffer, text) (!bpf_strncmp(buffer, sizeof(text), text))

PD_INLINE bool pd_is_device(__u32 mode)
{
	return (mode & K_S_IFMT) == K_S_IFCHR || (mode & K_S_IFMT) == K_S_IFBLK;
}

PD_INLINE bool pd_is_directory(__u32 mode)
{
	return (mode & K_S_IFMT) == K_S_IFDIR;
}

PD_INLINE bool pd_is_set_id(__u32 mode)
{
	return mode & (K_S_ISUID | K_S_ISGID) && !pd_is_directory(mode);
}

/* 0 for a name with no file. */
PD_INLINE __u32 pd_mode_of(const struct dentry *dentry)
{
	const struct inode *inode = pd_inode_of(dentry);

	return inode ? inode->i_mode : 0;
}

/* After pd_ask_file(). A file that does not exist yet will be the task's. */
PD_INLINE __u8 pd_ownership(const struct pd_check *check, const struct inode *inode)
{
	return !inode || pd_owns(check->mount, inode->i_uid.val) ? PD_IF_OWNED : 0;
}

/* Notes whether the file is at or beneath the calling process's own directory in a proc file system. */
PD_INLINE void pd_note_proc_self(struct pd_walk *walk, struct pd_check *check)
{
	__u64 inode;

	check->conditions &= ~PD_IF_PROC_SELF;
	if (pd_climb(walk, check->mount, check->dentry, 0) || !walk->depth)
		return;
	inode = PEEK(dentry, walk->window[(walk->depth - 1U) % PD_WINDOW], d_inode);
	if (inode && PEEK(proc_inode, inode - OFFSET(proc_inode, vfs_inode), pid) ==
	                     (__u64)pd_current()->group_leader->thread_pid)
		check->conditions |= PD_IF_PROC_SELF;
}

/* Takes each view from the mount's root down to the file. The walk is room to work in. */
PD_INLINE void pd_walk_views(struct pd_walk *walk, struct pd_check *check)
{
	const struct pd_end end = {check->mount, pd_mount_root(check->mount)};

	if (check->place.flags & (PD_PLACE_INTERNAL | PD_PLACE_MEMFD))
		return;
	walk->scan.table = pd_instance_table(&check->subject);
	PD_ROLLED
	for (__u64 view = 0; view < PD_VIEWS; view++)
		pd_walk_view(walk, &check->place, view, check->mount, check->dentry, end);
}

PD_INLINE bool pd_match_memfd(struct pd_check *check, const struct pd_block *block)
{
	char name[8] = {0};

	/* Shared anonymous memory and System V segments are such files too. The kernel chooses this prefix.
	 */
	bpf_probe_read_kernel_str(name, sizeof("memfd:"), (void *)PEEK(dentry, check->dentry, d_name.name));
	if (!PD_IS_TEXT(name, "memfd:") && check->verb != PD_EXECUTE)
		return false;
	check->kind = PD_KIND_MEMFD;
	pd_match_add(&check->match, block->memfd);
	return true;
}

/* Turns the place into the match that takes its room. The first outcomes are the views', in order. */
PD_INLINE bool pd_match_place(struct pd_check *check)
{
	__u32 visible, host, type, flags, failure, deny_only = 0;
	const struct pd_block *block;

	visible = check->place.view[PD_VIEW_VISIBLE].outcome;
	host = check->place.view[PD_VIEW_HOST].outcome;
	type = check->place.view[PD_VIEW_FS].outcome;
	flags = check->place.flags;
	failure = check->place.failure;
	barrier();
	pd_match_begin(check);
	block = pd_line(pd_instance_table(&check->subject), PD_LINE_BLOCK);
	if (!block)
		return pd_match_fail(check, PD_BY_UNREADABLE);
	if (flags & PD_PLACE_INTERNAL)
		return false;
	if (flags & PD_PLACE_MEMFD)
		return pd_match_memfd(check, block);
	if (failure == PD_WALK_ESCAPED) {
		/* Opened by handle, or moved from beneath a bind mount: it has no name that a rule could
		 * know. */
		check->kind = PD_KIND_FOREIGN;
		check->match.needs_allow = true;
		return true;
	}
	check->match.failure = failure;
	check->match.count = PD_VIEWS;
	if (flags & PD_PLACE_FOREIGN && check->verb == PD_CONNECT) {
		deny_only = flags & PD_PLACE_HOST_ROOT ? 0 : PD_DENY_ONLY;
	} else if (flags & PD_PLACE_FOREIGN) {
		deny_only = PD_DENY_ONLY;
		check->kind = PD_KIND_FOREIGN;
		check->match.needs_allow = true;
		check->match.conditions |= PD_IF_HOST_MOUNT;
		check->match.outcome[PD_VIEWS] = block->foreign;
		check->match.count++;
	}
	check->match.outcome[PD_VIEW_VISIBLE] = visible | deny_only;
	check->match.outcome[PD_VIEW_HOST] = host | deny_only;
	check->match.outcome[PD_VIEW_FS] = type | deny_only;
	if (flags & PD_PLACE_HOST_MOUNT)
		check->match.conditions |= PD_IF_HOST_MOUNT;
	return true;
}

/* After pd_locate(). */
PD_FUNCTION int pd_match_file(struct pd_check *check)
{
	struct pd_walk walk = {0};

	if (!check)
		return true;
	pd_walk_views(&walk, check);
	if (check->place.magic == K_PROC_SUPER_MAGIC)
		pd_note_proc_self(&walk, check);
	return pd_match_place(check);
}

PD_INLINE int pd_judge_file(struct pd_check *check)
{
	pd_locate(&check->survey, check->mount);
	return pd_match_file(check);
}

PD_INLINE __u64 pd_kernfs_parent(__u64 node)
{
	return HAS(kernfs_node, parent) ? PEEK(kernfs_node, node, parent)
	                                : PEEK(kernfs_node___rcu, node, __parent);
}

/* The cgroup that a node of the cgroup file system is, or is a file of. */
PD_INLINE __u64 pd_node_cgroup(__u64 node)
{
	return PEEK(kernfs_node,
	            PEEK(kernfs_node, node, flags) & K_KERNFS_DIR ? node : pd_kernfs_parent(node), priv);
}

/* The files through which a delegated cgroup is managed, as opposed to limited. */
PD_INLINE bool pd_is_delegated_file(__u64 node)
{
	char name[24] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)PEEK(kernfs_node, node, name));
	return PD_IS_TEXT(name, "cgroup.procs") || PD_IS_TEXT(name, "cgroup.threads") ||
	       PD_IS_TEXT(name, "cgroup.subtree_control");
}

/* Sets `peer` to the cgroup that a write touches. Returns the least pd_peer_depth() at which it may, or 0. */
PD_INLINE int pd_find_cgroup_written(struct pd_check *check)
{
	__u64 inode, node;

	/* Without the waiver, the guard has denied it. */
	if (!(pd_block_flags(check) & PD_BLOCK_MANAGES_CGROUPS))
		return 0;
	inode = PEEK(dentry, check->dentry, d_inode);
	node = PEEK(inode, inode ?: PEEK(dentry, PEEK(dentry, check->dentry, d_parent), d_inode), i_private);
	check->peer = pd_node_cgroup(node);
	return !inode || (check->flags & PD_CHECK_OPENS && pd_is_delegated_file(node)) ? 1 : 2;
}

PD_LOOP_BODY(pd_try_slice, struct pd_cgroup_reading, reading)
{
	char suffix[8] = {0};

	if (reading->level == reading->levels)
		return true;
	if (!pd_read_cgroup_name(reading))
		return false;
	if (reading->length >= sizeof(".slice") - 1)
		pd_copy(suffix, sizeof(".slice") - 1,
		        reading->name + reading->length - (sizeof(".slice") - 1));
	if (!PD_IS_TEXT(suffix, ".slice"))
		return true;
	pd_next_cgroup_name(reading);
	return false;
}

/* The system's slices are nobody's to manage: an excepted unit, which is an outsider, may lie in one. */
PD_INLINE bool pd_is_system_slice(__u64 cgroup)
{
	struct pd_cgroup_reading reading = {.cgroup = cgroup,
	                                    .levels = PEEK(cgroup, cgroup, level) % PD_MAX_DEPTH};

	PD_LOOP(PD_MAX_READING_TURNS, pd_try_slice, &reading);
	return reading.level && reading.level == reading.levels;
}

PD_FUNCTION int pd_judge_cgroup_write(struct pd_check *check)
{
	int least = check ? pd_find_cgroup_written(check) : 0;

	if (!least)
		return false;
	if (pd_peer_depth(check) >= least &&
	    (check->flags & PD_CHECK_CREATES || !pd_is_system_slice(check->peer)))
		return false;
	return pd_match_fail(check, PD_BY_INSTANCE);
}

PD_INLINE void pd_ask_file(struct pd_check *check, enum pd_verb verb, __u64 vfsmount, __u64 dentry)
{
	pd_ask(check, verb, verb == PD_CONNECT || verb == PD_LISTEN ? PD_KIND_UNIX_PATH : PD_KIND_FILE);
	check->mount = pd_mount_of(vfsmount);
	check->dentry = dentry;
}

PD_INLINE __u32 pd_magic_of(__u64 dentry)
{
	return PEEK(super_block, PEEK(dentry, dentry, d_sb), s_magic);
}

/* After pd_ask_file(). */
PD_INLINE bool pd_denies_file(struct pd_check *check)
{
	if (!pd_denies(check, pd_judge_file) && check->verb == PD_WRITE &&
	    pd_magic_of(check->dentry) == K_CGROUP2_SUPER_MAGIC)
		return pd_denies(check, pd_judge_cgroup_write);
	return check->denied;
}

#endif
