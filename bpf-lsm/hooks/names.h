/* SPDX-License-Identifier: GPL-2.0-only */
/* Making, removing, linking and renaming names. */
#ifndef PADDOCK_HOOKS_NAMES_H
#define PADDOCK_HOOKS_NAMES_H

#include "bpf-lsm/core/fast_path.h"

/* Returns whether more than the shortcut is needed. */
PD_INLINE bool pd_ask_name(struct pd_check *check, enum pd_verb verb, const struct path *directory,
                           const struct dentry *dentry, bool often)
{
	const struct vfsmount *mount = directory->mnt;
	const struct inode *inode;

	pd_ask_file(check, verb, pd_address(mount), pd_address(dentry));
	if (often && pd_plainly_allowed(check, mount, dentry))
		return false;
	inode = pd_inode_of(dentry);
	check->conditions |= pd_ownership(check, inode);
	check->flags = !inode ? PD_CHECK_CREATES : pd_is_directory(inode->i_mode) ? PD_CHECK_DIRECTORY : 0;
	return true;
}

/* For hooks whose first arguments are a directory and a name in it. */
PD_INLINE int pd_check_name(const __u64 *context, __u8 flags, bool often)
{
	const struct path *directory = ARGUMENT(const struct path *, 0);
	const struct dentry *dentry = ARGUMENT(const struct dentry *, 1);
	struct pd_check check;

	if (!pd_begin(&check) || !pd_ask_name(&check, PD_WRITE, directory, dentry, often))
		return 0;
	check.flags |= flags;
	return pd_result(pd_denies_file(&check), K_EACCES);
}

SEC("lsm/path_mkdir")
int pd_path_mkdir(const __u64 *context)
{
	return pd_check_name(context, PD_CHECK_DIRECTORY, false);
}

SEC("lsm/path_rmdir")
int pd_path_rmdir(const __u64 *context)
{
	return pd_check_name(context, 0, false);
}

SEC("lsm/path_unlink")
int pd_path_unlink(const __u64 *context)
{
	return pd_check_name(context, 0, true);
}

SEC("lsm/path_symlink")
int pd_path_symlink(const __u64 *context)
{
	return pd_check_name(context, 0, false);
}

/* The hook gets the number as mknod(2) does. */
PD_INLINE __u32 pd_kernel_device_number(__u32 number)
{
	return (number >> 8 & 0xfff) << K_MINORBITS | (number & 0xff) | (number >> 12 & 0xfff00);
}

SEC("lsm/path_mknod")
int pd_path_mknod(const __u64 *context)
{
	const struct path *directory = ARGUMENT(const struct path *, 0);
	const struct dentry *dentry = ARGUMENT(const struct dentry *, 1);
	__u32 mode = (__u16)context[2], number = context[3];
	struct pd_check check;

	if (!pd_begin(&check))
		return 0;
	/* Character device 0:0 is an overlay's mark for a deleted file. */
	if (pd_is_device(mode) && (number || (mode & K_S_IFMT) == K_S_IFBLK) &&
	    pd_denies_device(&check, mode, pd_kernel_device_number(number), PD_MAY_MAKE, false))
		return pd_result(true, K_EACCES);
	if (pd_is_set_id(mode))
		check.conditions = PD_IF_SET_ID;
	if ((mode & K_S_IFMT) == K_S_IFSOCK)
		pd_ask_name(&check, PD_LISTEN, directory, dentry, false);
	else if (!pd_ask_name(&check, PD_WRITE, directory, dentry, true))
		return 0;
	/* Opening /dev/stdout with O_CREAT asks about a link in /proc, and the kernel ignores the answer. */
	if ((mode & K_S_IFMT) == K_S_IFREG &&
	    !PEEK(inode_operations, PEEK(inode, PEEK(dentry, pd_address(directory->dentry), d_inode), i_op),
	          create))
		check.flags |= PD_CHECK_QUIET;
	return pd_result(pd_denies_file(&check), K_EACCES);
}

PD_FUNCTION int pd_match_allows(const struct pd_check *check, __u32 verb)
{
	return check &&
	       pd_evaluate_match(pd_instance_table(&check->subject), &check->match, verb, pd_verb_right(verb))
	               .allowed;
}

/*
 * What the matched name gives a file of this type, beyond the `write` that both ends need: a set of rights,
 * or for a directory a number that stands for the rules beneath it.
 */
PD_FUNCTION __u64 pd_standing(const struct pd_check *check, __u32 mode)
{
	__u64 subtree_class = 0;

	if (!check)
		return 0;
	/* Moving a socket to a name where it could not be bound would serve that name all the same. */
	if ((mode & K_S_IFMT) == K_S_IFSOCK)
		return pd_match_allows(check, PD_CONNECT) | !pd_match_allows(check, PD_LISTEN) << 1;
	if ((mode & K_S_IFMT) == K_S_IFREG)
		return pd_match_allows(check, PD_LOAD) | pd_match_allows(check, PD_EXECUTE) << 1;
	PD_ROLLED
	for (int view = 0; view < PD_VIEWS && pd_is_directory(mode); view++) {
		__u32 line = check->match.outcome[view] & ~PD_DENY_ONLY;
		const struct pd_outcome *outcome =
		        line ? pd_line(pd_instance_table(&check->subject), line) : NULL;

		/* There are fewer kinds than lines, so three fit exactly. */
		subtree_class *= 2ULL * PD_MAX_BLOCK_LINES;
		if (outcome)
			subtree_class += outcome->subtree_class[pd_above(0, check->match.conditions &
			                                                            PD_IF_HOST_MOUNT)];
	}
	return subtree_class;
}

PD_INLINE void pd_swap_names(struct pd_check *check)
{
	__u64 dentry = check->dentry;

	check->dentry = check->other_dentry;
	check->other_dentry = dentry;
}

PD_INLINE __u32 pd_moved_mode(const struct pd_check *check)
{
	return PEEK(inode, PEEK(dentry, check->other_dentry, d_inode), i_mode);
}

/* Notes the old name's standing in `peer`. */
PD_FUNCTION int pd_note_old_name(struct pd_check *check)
{
	if (!check)
		return 0;
	pd_swap_names(check);
	check->peer = check->match.failure ? 0 : pd_standing(check, pd_moved_mode(check));
	return check->match.failure;
}

PD_FUNCTION int pd_judge_new_name(struct pd_check *check)
{
	__u64 standing;
	__u32 mode;

	if (!check || check->match.failure)
		return true;
	mode = pd_moved_mode(check);
	standing = pd_standing(check, mode);
	if (pd_is_directory(mode) ? standing == check->peer : !(standing & ~check->peer))
		return false;
	return pd_match_fail(check, PD_BY_RENAME_GAINS);
}

/* `other_dentry` is the file, and `dentry` its new name. */
PD_INLINE int pd_judge_gain(struct pd_check *check)
{
	pd_swap_names(check);
	pd_judge_file(check);
	if (pd_note_old_name(check))
		return true;
	pd_judge_file(check);
	return pd_judge_new_name(check);
}

/* The file goes under the new name; with `exchange`, the one that was there takes the old. */
PD_INLINE int pd_check_move(const struct path *directory, const struct dentry *from, const struct dentry *to,
                            bool exchange)
{
	struct pd_check check;

	if (!pd_begin(&check))
		return 0;
	/* Each name, as each of the two files' owners would have it. */
	PD_ROLLED
	for (int turn = 0; turn < (exchange ? 4 : 3); turn++) {
		pd_ask_name(&check, PD_WRITE, directory, turn == 0 || turn == 3 ? from : to, false);
		check.conditions = pd_ownership(&check, pd_inode_of(turn < 2 ? from : to));
		if (turn >= 2 &&
		    (!pd_inode_of(to) || check.conditions == pd_ownership(&check, pd_inode_of(from))))
			break;
		check.flags |= pd_is_directory(pd_mode_of(from)) ? PD_CHECK_DIRECTORY : 0;
		if (pd_denies_file(&check))
			return pd_result(true, K_EACCES);
	}
	PD_ROLLED
	for (int turn = 0; turn < (exchange ? 2 : 1); turn++) {
		check.dentry = pd_address(turn ? from : to);
		check.other_dentry = pd_address(turn ? to : from);
		check.conditions = pd_ownership(&check, pd_inode_of(turn ? to : from));
		if (pd_denies(&check, pd_judge_gain))
			return pd_result(true, K_EXDEV);
	}
	return 0;
}

SEC("lsm/path_link")
int pd_path_link(const __u64 *context)
{
	return pd_check_move(ARGUMENT(const struct path *, 1), ARGUMENT(const struct dentry *, 0),
	                     ARGUMENT(const struct dentry *, 2), false);
}

SEC("lsm/path_rename")
int pd_path_rename(const __u64 *context)
{
	return pd_check_move(ARGUMENT(const struct path *, 0), ARGUMENT(const struct dentry *, 1),
	                     ARGUMENT(const struct dentry *, 3), context[4] & K_RENAME_EXCHANGE);
}

#endif
