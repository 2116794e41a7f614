/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a file's three views start, before any component. */
#ifndef PADDOCK_CORE_VIEW_STARTS_H
#define PADDOCK_CORE_VIEW_STARTS_H

#include "bpf-lsm/core/check.h"

/*
 * Starts the host's view in this mount's file system, and with a `type` that view too. Returns whether a
 * `host` rule knows the file system.
 */
PD_FUNCTION int pd_start_in_file_system(pd_table table, __u64 mount, struct pd_state *host,
                                        struct pd_state *type)
{
	__u64 file_system = PEEK(mount, mount, mnt.mnt_sb);
	__u32 magic = PEEK(super_block, file_system, s_magic), root_generation = 0;
	struct pd_lines lines;
	const struct pd_spaces *spaces =
	        pd_lines_open(&lines, table) ? pd_lines_at(&lines, PD_LINE_SPACES) : NULL;

	if (!host)
		return true;
	if (type)
		pd_start_view(&lines, spaces, type, pd_file_system_piece(PD_VIEW_FS, 0, magic, 0));
	/* Anonymous device numbers are reused, and this tells one tmpfs from an earlier one. */
	if (magic == K_TMPFS_MAGIC)
		root_generation = PEEK(inode, PEEK(dentry, PEEK(super_block, file_system, s_root), d_inode),
		                       i_generation);
	return pd_start_view(&lines, spaces, host,
	                     pd_file_system_piece(PD_VIEW_HOST, PEEK(super_block, file_system, s_dev), magic,
	                                          root_generation));
}

PD_INLINE bool pd_start_on_host(pd_table table, struct pd_state *state, __u64 mount)
{
	return pd_start_in_file_system(table, mount, state, NULL);
}

PD_INLINE __u8 pd_file_system_flags(__u32 magic)
{
	return magic == K_CGROUP2_SUPER_MAGIC || magic == K_MQUEUE_MAGIC ? PD_LOCATION_NO_FAST_PATH : 0;
}

/* Starts the visible view. Returns false if the tables cannot be read. */
PD_INLINE bool pd_start_location(pd_table table, struct pd_location *location, __u32 magic)
{
	const struct pd_block *block = pd_own_line(table, PD_LINE_BLOCK);

	*location = (struct pd_location){.magic = magic, .flags = pd_file_system_flags(magic)};
	if (!block) {
		location->failure = PD_BY_UNREADABLE;
		return false;
	}
	if (block->flags & PD_BLOCK_DEFAULT_ALLOW)
		location->flags |= PD_LOCATION_DEFAULT_ALLOW;
	pd_state_set(&location->view[PD_VIEW_VISIBLE], &block->visible);
	return true;
}

/* Then starts the other two. Returns whether a `host` rule knows the mount's file system. */
PD_INLINE bool pd_start_inner_views(pd_table table, struct pd_location *location, __u64 mount)
{
	return pd_start_in_file_system(table, mount, &location->view[PD_VIEW_HOST],
	                               &location->view[PD_VIEW_FS]);
}

/* Returns false if that is all: the kernel's own mounts have no names. */
PD_INLINE bool pd_start_locating(pd_table table, struct pd_location *location, __u64 mount)
{
	__u32 magic = PEEK(super_block, PEEK(mount, mount, mnt.mnt_sb), s_magic);
	bool memory = magic == K_TMPFS_MAGIC || magic == K_HUGETLBFS_MAGIC;

	if (!(PEEK(mount, mount, mnt.mnt_flags) & K_MNT_INTERNAL))
		return pd_start_location(table, location, magic);
	*location = (struct pd_location){.magic = magic, .flags = pd_file_system_flags(magic)};
	location->flags |= memory ? PD_LOCATION_MEMFD : PD_LOCATION_INTERNAL;
	return false;
}

#endif
