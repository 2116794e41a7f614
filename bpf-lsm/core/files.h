/* SPDX-License-Identifier: GPL-2.0-only */
/* Judges a file by its names. This is the whole answer; shortcut.h only reaches "allowed" sooner. */
#ifndef PADDOCK_CORE_FILES_H
#define PADDOCK_CORE_FILES_H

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

/* Always use this: verifiers before 6.12.120 take d_inode never to be NULL, and would remove a plain test. */
PD_INLINE const struct inode *pd_inode_of(const struct dentry *dentry)
{
	const struct inode *inode = dentry->d_inode;

	return pd_is_present(inode) ? inode : NULL;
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
PD_FUNCTION int pd_note_proc_self(struct pd_check *check)
{
	struct pd_walk walk = {0};
	__u64 inode;

	if (!check || check->place.magic != K_PROC_SUPER_MAGIC)
		return 0;
	check->conditions &= ~PD_IF_PROC_SELF;
	walk.end.mount = walk.mount = check->mount;
	walk.dentry = check->dentry;
	if (pd_climb_once(&walk) || !walk.depth)
		return 0;
	inode = PEEK(dentry, walk.window[(walk.depth - 1U) % PD_WINDOW], d_inode);
	if (inode && PEEK(proc_inode, inode - OFFSET(proc_inode, vfs_inode), pid) ==
	                     (__u64)pd_current()->group_leader->thread_pid)
		check->conditions |= PD_IF_PROC_SELF;
	return 0;
}

/* Takes each view from the mount's root down to the file. */
PD_FUNCTION int pd_walk_views(struct pd_check *check)
{
	if (!check || check->place.flags & (PD_PLACE_INTERNAL | PD_PLACE_MEMFD))
		return 0;
	pd_walk_view(&check->survey, PD_VIEW_VISIBLE, check->mount, check->dentry, check->mount);
	pd_walk_view(&check->survey, PD_VIEW_HOST, check->mount, check->dentry, check->mount);
	pd_walk_view(&check->survey, PD_VIEW_FS, check->mount, check->dentry, check->mount);
	return 0;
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
PD_FUNCTION int pd_match_place(struct pd_check *check)
{
	__u32 visible, host, type, flags, failure, deny_only = 0;
	const struct pd_block *block;

	if (!check)
		return true;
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

PD_INLINE int pd_judge_file(struct pd_check *check)
{
	pd_locate(&check->survey, check->mount);
	pd_walk_views(check);
	pd_note_proc_self(check);
	return pd_match_place(check);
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
PD_FUNCTION int pd_find_cgroup_written(struct pd_check *check)
{
	__u64 inode, node;

	/* Without the waiver, the guard has denied it. */
	if (!check || !(pd_block_flags(check) & PD_BLOCK_MANAGES_CGROUPS))
		return 0;
	inode = PEEK(dentry, check->dentry, d_inode);
	node = PEEK(inode, inode ?: PEEK(dentry, PEEK(dentry, check->dentry, d_parent), d_inode), i_private);
	check->peer = pd_node_cgroup(node);
	return !inode || (check->flags & PD_CHECK_OPENS && pd_is_delegated_file(node)) ? 1 : 2;
}

struct pd_slice_search {
	__u64 cgroup;
	__u32 level, all_slices;
};

PD_LOOP_BODY(pd_try_slice, struct pd_slice_search, search)
{
	__u64 name = pd_name_at(search->cgroup, ++search->level), length = pd_measure(name, NULL);
	char suffix[8] = {0};

	if (length >= sizeof(".slice") - 1)
		pd_copy(suffix, sizeof(".slice") - 1, name + length - (sizeof(".slice") - 1));
	search->all_slices = PD_IS_TEXT(suffix, ".slice");
	return !search->all_slices;
}

/* The system's slices are nobody's to manage: an excepted unit, which is an outsider, may lie in one. */
PD_FUNCTION int pd_is_system_slice(__u64 cgroup)
{
	struct pd_slice_search search = {.cgroup = cgroup};

	PD_LOOP(PEEK(cgroup, cgroup, level) % PD_MAX_DEPTH, pd_try_slice, &search);
	return search.all_slices;
}

PD_INLINE int pd_judge_cgroup_write(struct pd_check *check)
{
	int least = pd_find_cgroup_written(check);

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
