/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Renames and hard links. Rules go by path, so these could carry a file out from under one. Two things must
 * hold: the task may write both paths, and the new path grants the file nothing that the old one did not.
 */
#ifndef PADDOCK_CORE_MOVES_H
#define PADDOCK_CORE_MOVES_H

#include "bpf-lsm/core/entries.h"

PD_FUNCTION int pd_match_allows(const struct pd_check *check, __u32 verb)
{
	struct pd_domain domain = {0};

	if (!check)
		return false;
	pd_find_domain(check, &domain);
	return pd_evaluate_match(pd_instance_table(&check->subject), &check->match, verb, pd_verb_right(verb),
	                         domain)
	        .allowed;
}

/* The rights of all file verbs but two: both paths allow `write` already, and with it `read`. */
PD_INLINE __u32 pd_further_file_rights(const struct pd_check *check)
{
	__u32 rights = 0;

#pragma unroll
	for (__u32 verb = 0; verb < PD_VERBS; verb++)
		if (pd_verb_class(verb) == PD_ON_FILES && verb != PD_READ && verb != PD_WRITE &&
		    pd_match_allows(check, verb))
			rights |= pd_verb_right(verb);
	return rights;
}

/* One number for the subtree classes of all three views. There are fewer classes than lines, so they fit. */
PD_INLINE __u64 pd_subtree_classes(const struct pd_check *check)
{
	__u64 classes = 0;

	PD_ROLLED
	for (int view = 0; view < PD_VIEWS; view++) {
		__u32 line = check->match.outcome[view] & ~PD_DENY_ONLY;
		const struct pd_outcome *outcome =
		        line ? pd_line(pd_instance_table(&check->subject), line) : NULL;

		classes *= 2ULL * PD_MAX_BLOCK_LINES;
		if (outcome)
			classes += check->match.conditions & PD_IF_HOST_MOUNT ? outcome->subtree_class[1]
			                                                      : outcome->subtree_class[0];
	}
	return classes;
}

/* What the matched path grants a file of this type: a set of rights, or for a directory its subtree classes.
 */
PD_FUNCTION __u64 pd_path_grants(const struct pd_check *check, __u32 mode)
{
	if (!check)
		return 0;
	/* A socket serves whatever path it is moved to. So it gains by reaching one where it could not be
	 * bound. */
	if (pd_is_socket(mode))
		return (pd_match_allows(check, PD_CONNECT) ? PD_MAY_CONNECT : 0) |
		       (pd_match_allows(check, PD_LISTEN) ? 0 : PD_MAY_LISTEN);
	if (pd_is_regular(mode))
		return pd_further_file_rights(check);
	return pd_is_directory(mode) ? pd_subtree_classes(check) : 0;
}

PD_INLINE void pd_swap_dentries(struct pd_check *check)
{
	__u64 dentry = check->dentry;

	check->dentry = check->other_dentry;
	check->other_dentry = dentry;
}

PD_INLINE __u32 pd_moved_mode(const struct pd_check *check)
{
	return PEEK(inode, PEEK(dentry, check->other_dentry, d_inode), i_mode);
}

/* A file that is moved is no longer the image's, and neither is one that takes the place of the image's. */
PD_INLINE void pd_forget_image(struct pd_check *check)
{
	if (pd_block_has(check, PD_BLOCK_KNOWS_IMAGES))
		check->match.conditions &= ~PD_IF_IMAGE;
}

/* After matching the old path. Turns the check back to the new one, and returns whether the match failed. */
PD_FUNCTION int pd_note_old_grants(struct pd_check *check)
{
	if (!check)
		return 0;
	pd_swap_dentries(check);
	pd_forget_image(check);
	check->old_grants = check->match.failure ? 0 : pd_path_grants(check, pd_moved_mode(check));
	return check->match.failure;
}

/* After matching the new path. The rules beneath a directory must stay exactly as they were. */
PD_FUNCTION int pd_compare_grants(struct pd_check *check)
{
	__u64 grants;
	__u32 mode;

	if (!check || check->match.failure)
		return true;
	pd_forget_image(check);
	mode = pd_moved_mode(check);
	grants = pd_path_grants(check, mode);
	if (pd_is_directory(mode) ? grants == check->old_grants : !(grants & ~check->old_grants))
		return false;
	return pd_match_fail(check, PD_BY_RENAME_GAINS);
}

/* `other_dentry` is the file, and `dentry` its new path. */
PD_INLINE int pd_match_gain(struct pd_check *check)
{
	pd_swap_dentries(check);
	pd_match_file(check);
	if (pd_note_old_grants(check))
		return true;
	pd_match_file(check);
	return pd_compare_grants(check);
}

/* `ownership` is the file's, as pd_ownership() gives it. */
PD_INLINE bool pd_denies_gain(struct pd_check *check, const struct dentry *file, const struct dentry *path,
                              __u8 ownership)
{
	check->dentry = pd_address(path);
	check->other_dentry = pd_address(file);
	check->conditions = ownership;
	return pd_denies(check, pd_match_gain);
}

/* Whether the task may not write the path, if what is there had this ownership. */
PD_INLINE bool pd_denies_path_as(struct pd_check *check, const struct dentry *path, __u8 ownership,
                                 __u8 flags)
{
	check->kind = PD_KIND_FILE;
	check->dentry = pd_address(path);
	check->conditions = ownership;
	check->flags = pd_entry_flags(path) | flags;
	return pd_denies_file(check);
}

/* The task must be able to write each path as either file's, since an `owned` rule may cover only one. */
enum pd_move_check {
	PD_MOVED_AT_SOURCE,
	PD_MOVED_AT_TARGET,
	PD_REPLACED_AT_TARGET, /* if the two files' ownerships differ */
	PD_REPLACED_AT_SOURCE, /* if they are exchanged as well */
};

/* It stays in memory, and each check is called from one place, to spare the stack and 7.3's analysis. */
struct pd_move {
	__u8 moved, replaced; /* the ownerships of the two files */
	__u8 flags;
	__u8 last; /* enum pd_move_check */
	__u8 exchange;
};

/* The file at `from` goes to `to`. With `exchange`, the one at `to` goes to `from`. Returns a hook's result.
 */
PD_INLINE int pd_check_move(const struct path *directory, const struct dentry *from, const struct dentry *to,
                            bool exchange)
{
	struct pd_move move = {.last = exchange ? PD_REPLACED_AT_SOURCE : PD_REPLACED_AT_TARGET,
	                       .exchange = exchange};
	struct pd_check check;

	if (!pd_check_begin(&check))
		return 0;
	/* The kernel moves nothing between mounts, so both paths are on this one. */
	pd_set_file(&check, PD_WRITE, pd_address(directory->mnt), 0);
	move.flags = pd_is_directory(pd_mode_of(from)) ? PD_CHECK_DIRECTORY : 0;
	move.moved = pd_ownership(&check, pd_inode_of(from));
	move.replaced = pd_inode_of(to) ? pd_ownership(&check, pd_inode_of(to)) : move.moved;
	if (move.replaced == move.moved)
		move.last = PD_MOVED_AT_TARGET;
	PD_FORGET(&move);
	PD_ROLLED
	for (int next = 0; next <= PD_REPLACED_AT_SOURCE && next <= move.last; next++)
		if (pd_denies_path_as(&check,
		                      next == PD_MOVED_AT_SOURCE || next == PD_REPLACED_AT_SOURCE ? from : to,
		                      next < PD_REPLACED_AT_TARGET ? move.moved : move.replaced, move.flags))
			return pd_hook_result(true, K_EACCES);
	/* EXDEV makes `mv` copy, and the copy is checked as any new file is. */
	PD_ROLLED
	for (int back = 0; back < 2 && back <= move.exchange; back++)
		if (pd_denies_gain(&check, back ? to : from, back ? from : to,
		                   back ? move.replaced : move.moved))
			return pd_hook_result(true, K_EXDEV);
	return 0;
}

#endif
