/* SPDX-License-Identifier: GPL-2.0-only */
/* Making, removing, linking and renaming directory entries. */
#ifndef PADDOCK_HOOKS_NAMES_H
#define PADDOCK_HOOKS_NAMES_H

#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/moves.h"
#include "bpf-lsm/core/program_entry.h"
#include "bpf-lsm/match/set_id.h"

SEC("lsm/path_mkdir")
int BPF_PROG(pd_path_mkdir, const struct path *directory, const struct dentry *dentry)
{
	return pd_check_entry(directory, dentry, PD_CHECK_DIRECTORY, PD_FULL_PATH);
}

SEC("lsm/path_rmdir")
int BPF_PROG(pd_path_rmdir, const struct path *directory, const struct dentry *dentry)
{
	return pd_check_entry(directory, dentry, 0, PD_FULL_PATH);
}

SEC("lsm/path_unlink")
int BPF_PROG(pd_path_unlink, const struct path *directory, const struct dentry *dentry)
{
	return pd_check_entry(directory, dentry, 0, PD_TRY_FAST_PATH);
}

/* The target does not matter, since whoever follows the link is checked where it leads. */
SEC("lsm/path_symlink")
int BPF_PROG(pd_path_symlink, const struct path *directory, const struct dentry *dentry)
{
	return pd_check_entry(directory, dentry, 0, PD_FULL_PATH);
}

/* The hook gets the number as mknod(2) does. */
PD_INLINE __u32 pd_kernel_device_number(__u32 number)
{
	return (number >> 8 & 0xfff) << K_MINORBITS | (number & 0xff) | (number >> 12 & 0xfff00);
}

/* Opening /dev/stdout with O_CREAT asks about a link in /proc, and the kernel ignores the answer. */
PD_INLINE bool pd_can_hold_new_files(const struct path *directory)
{
	return PEEK(inode_operations, PEEK(inode, PEEK(dentry, pd_address(directory->dentry), d_inode), i_op),
	            create);
}

/* mknod(2), an open that creates its file, and binding a unix socket to a path. */
SEC("lsm/path_mknod")
int BPF_PROG(pd_path_mknod, const struct path *directory, const struct dentry *dentry, umode_t mode,
             unsigned int number)
{
	struct pd_check check;

	if (!pd_check_begin_fast(&check))
		return 0;
	/* Character device 0:0 is an overlay's mark for a deleted file. */
	if (pd_is_device(mode) && (number || (mode & K_S_IFMT) == K_S_IFBLK) &&
	    pd_denies_device(&check, mode, pd_kernel_device_number(number), PD_MAY_MAKE, PD_FULL_PATH))
		return pd_hook_result(true, K_EACCES);
	check.conditions = pd_unknown(pd_set_id_conditions(mode));
	if (pd_is_dumping_gains()) {
		pd_set_entry(&check, PD_WRITE, directory, dentry, PD_FULL_PATH);
		return pd_hook_result(pd_denies(&check, pd_match_dump), K_EACCES);
	}
	if (pd_is_socket(mode))
		pd_set_entry(&check, PD_LISTEN, directory, dentry, PD_FULL_PATH);
	else if (pd_set_entry(&check, PD_WRITE, directory, dentry, PD_TRY_FAST_PATH))
		return 0;
	if (pd_is_regular(mode) && !pd_can_hold_new_files(directory))
		check.flags |= PD_CHECK_QUIET;
	return pd_hook_result(pd_denies_file(&check), K_EACCES);
}

SEC("lsm/path_link")
int BPF_PROG(pd_path_link, const struct dentry *from, const struct path *directory, const struct dentry *to)
{
	return pd_check_move(directory, from, to, false);
}

SEC("lsm/path_rename")
int BPF_PROG(pd_path_rename, const struct path *old_directory, const struct dentry *from,
             const struct path *new_directory, const struct dentry *to, unsigned int flags)
{
	return pd_check_move(old_directory, from, to, flags & K_RENAME_EXCHANGE);
}

#endif
