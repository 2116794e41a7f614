/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks a file by its paths. This is the whole answer; fast_path.h only reaches "allowed" sooner. */
#ifndef PADDOCK_CORE_FILES_H
#define PADDOCK_CORE_FILES_H

#include "bpf-lsm/core/cgroup_control.h"
#include "bpf-lsm/core/images.h"
#include "bpf-lsm/core/personal.h"

/*
 * Whether the entry at the top of a proc file system is a setting that the instance's own user namespace may
 * change. The kernel lets a task there change only its own namespaces' settings, unless it is the host's
 * root.
 */
PD_EXTENDED_FUNCTION int pd_is_own_setting(const struct pd_check *check, __u64 entry)
{
	char name[8] = {0};

	if (PD_BASIC || !check || check->verb != PD_WRITE || !PEEK(cred, pd_current_credentials(), euid.val))
		return false;
	pd_copy_text(name, sizeof(name) - 1, PEEK(dentry, entry, d_name.name));
	return PD_IS_TEXT(name, "sys") &&
	       pd_made_namespace(check, pd_credentials_level(pd_current_credentials()));
}

/* No file in proc lies half as deep. */
#define PD_MAX_PROC_DEPTH 16

/* The entry of proc's root that the file is, or lies beneath. 0 if there is none. */
PD_INLINE __u64 pd_top_proc_entry(__u64 dentry)
{
	__u64 root = PEEK(super_block, PEEK(dentry, dentry, d_sb), s_root);

	PD_ROLLED
	for (int depth = 0; depth < PD_MAX_PROC_DEPTH && dentry != root; depth++) {
		__u64 parent = PEEK(dentry, dentry, d_parent);

		if (parent == root)
			return dentry;
		dentry = parent;
	}
	return 0;
}

/*
 * Notes whether the file is at or beneath the calling process's own directory in a proc file system. Of one
 * that the workload mounted, only the processes' directories are its own, since the rest is the host's.
 */
PD_INLINE void pd_note_proc_entry(struct pd_check *check)
{
	__u64 entry = pd_top_proc_entry(check->dentry), inode = PEEK(dentry, entry, d_inode);
	__u64 pid = inode ? pd_proc_pid(inode) : 0;

	check->conditions &= ~PD_IF_PROC_SELF;
	if (pid == (__u64)pd_current()->group_leader->thread_pid)
		check->conditions |= PD_IF_PROC_SELF;
	if (!pid)
		check->location.own = pd_is_own_setting(check, entry) & 1;
}

/* Returns false for the kernel's other nameless memory, which no rule covers unless it is executed. */
PD_INLINE bool pd_match_memfd(struct pd_check *check, const struct pd_block *block)
{
	char name[8] = {0};

	/* The kernel chooses this prefix, so shared anonymous memory and System V segments lack it. */
	bpf_probe_read_kernel_str(name, sizeof("memfd:"), (void *)PEEK(dentry, check->dentry, d_name.name));
	if (!PD_IS_TEXT(name, "memfd:") && check->verb != PD_EXECUTE)
		return false;
	check->kind = PD_KIND_MEMFD;
	pd_match_add(&check->match, block->memfd);
	return true;
}

/* What the mount says about the file. A socket's is its server's, so unix_sockets.h asks about the caller's.
 */
PD_INLINE __u8 pd_location_conditions(const struct pd_check *check)
{
	return (check->location.flags & PD_LOCATION_HOST_MOUNT ? PD_IF_HOST_MOUNT : 0) |
	       check->location.in_root * PD_IF_IN_ROOT |
	       (check->verb == PD_CONNECT ? 0 : check->location.broad * PD_IF_BROAD_MOUNT);
}

/* `flags` are those of the location that the match was made from. */
PD_INLINE void pd_note_image(struct pd_check *check, __u32 flags)
{
	if (!(check->match.conditions & PD_IF_IN_ROOT) || check->kind != PD_KIND_FILE)
		return;
	if (flags & PD_LOCATION_HOST_ROOT || !pd_tells_changes(PEEK(mount, check->mount, mnt.mnt_sb)))
		check->match.no_image = true;
	else if (pd_is_unchanged(check->dentry))
		check->match.conditions |= PD_IF_IMAGE;
}

/* On a file system of its own a workload needs no rule, but to run code. That has no path, as in a memfd. */
PD_INLINE void pd_match_own_file(struct pd_check *check, const struct pd_block *block)
{
	check->match.is_own = pd_is_free_on_own_file(check->right);
	if (pd_magic_of(check->dentry) == K_PROC_SUPER_MAGIC)
		return;
	check->match.outcome[PD_VIEW_VISIBLE] = block->memfd;
	if (check->right & (PD_MAY_LOAD | PD_MAY_EXECUTE))
		check->kind = PD_KIND_MEMFD;
}

/* Turns the location into the match that takes its room. The first outcomes are the views', in order. */
PD_INLINE bool pd_match_location(struct pd_check *check)
{
	__u32 visible, host, type, flags, failure, conditions, deny_only = 0;
	const struct pd_block *block;

	visible = check->location.view[PD_VIEW_VISIBLE].outcome;
	host = check->location.view[PD_VIEW_HOST].outcome;
	type = check->location.view[PD_VIEW_FS].outcome;
	flags = check->location.flags | check->location.own * PD_LOCATION_OWN;
	failure = check->location.failure;
	conditions = pd_unknown(pd_location_conditions(check));
	/* The match overwrites the location. */
	barrier();
	pd_match_begin(check);
	block = pd_own_line(pd_instance_table(&check->subject), PD_LINE_BLOCK);
	if (!block)
		return pd_match_fail(check, PD_BY_UNREADABLE);
	if (flags & PD_LOCATION_INTERNAL)
		return false;
	if (flags & PD_LOCATION_MEMFD)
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
	/* Whoever made another namespace chose the paths in it, so only the host's can allow. */
	if (flags & PD_LOCATION_FOREIGN && check->verb == PD_CONNECT) {
		deny_only = flags & PD_LOCATION_HOST_ROOT ? 0 : PD_DENY_ONLY;
	} else if (flags & PD_LOCATION_FOREIGN) {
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
	check->match.conditions |= conditions;
	if (flags & PD_LOCATION_OWN)
		pd_match_own_file(check, block);
	else if (block->flags & PD_BLOCK_KNOWS_IMAGES)
		pd_note_image(check, flags);
	return true;
}

/* After pd_locate(). */
PD_FUNCTION int pd_match_located_file(struct pd_check *check)
{
	struct pd_walk walk = {0};

	if (!check)
		return true;
	pd_walk_to_file(&walk, check);
	if (check->location.magic == K_PROC_SUPER_MAGIC)
		pd_note_proc_entry(check);
	return pd_match_location(check);
}

PD_INLINE int pd_match_file(struct pd_check *check)
{
	__u64 outside = pd_locate(check);

	pd_note_personal(check, outside);
	if (!pd_match_located_file(check))
		return false;
	/* A socket's peer needs the room. */
	if (pd_is_outside_mount(outside) && check->verb != PD_CONNECT) {
		check->match.outside_mount = outside;
		check->match.named_outside = true;
	}
	return true;
}

/* After pd_set_file(). */
PD_INLINE bool pd_denies_file(struct pd_check *check)
{
	if (!pd_denies(check, pd_match_file) && check->verb == PD_WRITE &&
	    pd_magic_of(check->dentry) == K_CGROUP2_SUPER_MAGIC)
		return pd_denies(check, pd_match_cgroup_write);
	return pd_is_denied(check);
}

#endif
