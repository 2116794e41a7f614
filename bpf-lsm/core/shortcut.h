/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The common case of a file check: plainly allowed, not far from its mount's root. It reads dentries by
 * direct loads, which need the typed pointers that only a hook has. It never denies: any doubt goes to
 * files.h.
 */
#ifndef PADDOCK_CORE_SHORTCUT_H
#define PADDOCK_CORE_SHORTCUT_H

#include "bpf-lsm/core/files.h"

/* Each costs the verifier a copy of the walk. */
#define PD_FAST_INSTANCES 2

#define PD_ALL_VIEWS ((1 << PD_VIEWS) - 1)

/* A name shorter than a piece is always stored in its dentry. What follows its end is not cleared. */
PD_INLINE const __u64 *pd_short_name(const struct dentry *dentry)
{
	if (HAS(dentry, d_iname))
		return (const void *)dentry + OFFSET(dentry, d_iname);
	return (const void *)dentry + OFFSET(dentry___short, d_shortname);
}

/* Drops the views in which nothing beneath can matter. */
PD_INLINE void pd_narrow_views(struct pd_check *check)
{
	struct pd_state *view = check->place.view;
	__u32 reach = PD_SHAPE(0, 0, check->right, 0);

	if (check->place.flags & PD_PLACE_HOST_MOUNT)
		reach = PD_SHAPE(0, 0, 0, check->right);
	if (!(view[PD_VIEW_HOST].shape & reach))
		view[PD_VIEW_HOST].fan = 0;
	if (check->place.flags & PD_PLACE_DEFAULT_ALLOW && !(view[PD_VIEW_VISIBLE].shape & reach))
		view[PD_VIEW_VISIBLE].fan = 0;
}

/* For a name that is long or that wildcards must see. `views` has a bit for each that has yet to take it. */
PD_FUNCTION int pd_step_views_slowly(struct pd_check *check, __u32 views, __u64 dentry)
{
	__u64 name = PEEK(dentry, dentry, d_name.name), length = PEEK(dentry, dentry, d_name.len);
	pd_table table;

	if (!check)
		return 0;
	table = pd_instance_table(&check->subject);
	PD_ROLLED
	for (int view = 0; view < PD_VIEWS; view++)
		if (views >> view & 1)
			pd_step_name(&table, &check->place.view[view], name, length);
	return 0;
}

/* Returns a bit for each view that could not take the name this way. */
PD_FUNCTION int pd_step_views(struct pd_check *check, const struct pd_piece *piece)
{
	__u32 views = 0;

	if (!check || !piece)
		return PD_ALL_VIEWS;
	PD_ROLLED
	for (int view = 0; view < PD_VIEWS; view++) {
		struct pd_state *state = &check->place.view[view];

		if (state->fan && !pd_step_piece(pd_instance_table(&check->subject), state, piece))
			views |= 1 << view;
	}
	return views;
}

/* A name shorter than two words ends within them, so the rest of an edge need not be compared. */
PD_INLINE bool pd_step_words(void *image, __u32 block, struct pd_state *state, __u64 first, __u64 second)
{
	const struct pd_edge *edge;
	const struct pd_fan *fan;

	if (PD_SHAPE_SLOT_BITS(state->shape) != PD_NO_SLOTS) {
		__u64 hash = pd_words_hash(first, second, state->shape);

		edge = pd_element(image, block + state->fan + 1 + pd_piece_slot(hash, state->shape, 0));
		if (edge && (edge->piece.word[0] != first || edge->piece.word[1] != second) &&
		    edge->displaced)
			edge = pd_element(image,
			                  block + state->fan + 1 + pd_piece_slot(hash, state->shape, 1));
		if (!edge)
			return false;
		if (edge->piece.word[0] == first && edge->piece.word[1] == second) {
			*state = edge->next;
			return true;
		}
	}
	fan = pd_element(image, block + state->fan);
	if (!fan || fan->wildcards)
		return false;
	*state = fan->otherwise;
	return true;
}

/* As pd_step_views(). */
PD_FUNCTION int pd_step_views_by_words(struct pd_check *check, __u64 first, __u64 second)
{
	__u32 views = 0, block;
	void *image;

	if (!check)
		return PD_ALL_VIEWS;
	image = pd_element(&tables, check->subject.generation & 1);
	if (!image)
		return PD_ALL_VIEWS;
	block = PD_INSTANCE_BLOCK(check->subject.instance);
#pragma unroll
	for (int view = 0; view < PD_VIEWS; view++)
		if (check->place.view[view].fan &&
		    !pd_step_words(image, block, &check->place.view[view], first, second))
			views |= 1 << view;
	return views;
}

PD_INLINE int pd_step_dentry(struct pd_check *check, const struct dentry *dentry)
{
	const __u64 *words = pd_short_name(dentry);
	__u32 length = dentry->d_name.len;
	__u64 mask = (1ULL << length % 8 * 8) - 1, full;

	if (length < 8)
		return pd_step_views_by_words(check, words[0] & mask, 0);
	if (length < 16)
		return pd_step_views_by_words(check, words[0], words[1] & mask);
	if (length >= PD_PIECE)
		return PD_ALL_VIEWS;
	full = -pd_above(23, length);
	return pd_step_views(check, &(struct pd_piece){{words[0], words[1], words[2] & (mask | full),
	                                                words[3] & mask & full}});
}

PD_INLINE bool pd_place_allows(const struct pd_check *check, const struct dentry *dentry)
{
	const struct pd_state *view = check->place.view;
	union {
		struct pd_summary parts;
		__u32 whole;
	} summary;

	summary.whole = *(const __u32 *)&view[0].summary | *(const __u32 *)&view[1].summary |
	                *(const __u32 *)&view[2].summary;
	if (check->right & (check->place.flags & PD_PLACE_HOST_MOUNT ? summary.parts.doubtful_if_host_mount
	                                                             : summary.parts.doubtful))
		return false;
	return summary.parts.allowed & check->right || check->place.flags & PD_PLACE_DEFAULT_ALLOW ||
	       (summary.parts.allowed_if_owned & check->right && pd_ownership(dentry->d_inode));
}

/* Takes the views from the mount's root to the dentry. Returns false if it is too far, or moved meanwhile. */
static __noinline int pd_descend(struct pd_check *check, const struct dentry *dentry,
                                 const struct dentry *root)
{
	const struct pd_state *view = check->place.view;
	const struct dentry *chain[PD_FAST_DEPTH];
	__u32 sequences = 0;
	int depth = 0;

	PD_ROLLED
	for (; depth < PD_FAST_DEPTH && dentry != root; depth++) {
		/* An odd number means a change under way, and so will differ afterwards. */
		sequences += READ_ONCE(dentry->d_seq.seqcount.sequence) & ~1U;
		chain[depth] = dentry;
		dentry = READ_ONCE(dentry->d_parent);
	}
	if (dentry != root)
		return false;
	PD_ROLLED
	while (depth--) {
		dentry = chain[depth];
		if (view[PD_VIEW_VISIBLE].fan | view[PD_VIEW_HOST].fan | view[PD_VIEW_FS].fan) {
			int views = pd_step_dentry(check, dentry);

			if (views)
				pd_step_views_slowly(check, views, pd_address(dentry));
		}
		/* The numbers only grow, so an equal sum means that none of them changed. */
		sequences -= READ_ONCE(dentry->d_seq.seqcount.sequence);
	}
	return !sequences;
}

PD_INLINE bool pd_recall_own_place(struct pd_check *check)
{
	const struct mnt_namespace *namespace = pd_current()->nsproxy->mnt_ns;

	return HAS(mnt_namespace, seq) &&
	       pd_recall_place(&check->survey, check->mount,
	                       (struct pd_epoch){namespace->seq, namespace->event});
}

/* After pd_ask_file(). */
PD_INLINE bool pd_plainly_allowed(struct pd_check *check, const struct vfsmount *mount,
                                  const struct dentry *dentry)
{
	if (check->count > PD_FAST_INSTANCES || check->conditions & PD_IF_SET_ID)
		return false;
	PD_ROLLED
	for (__u32 position = 1;; position++) {
		if (!pd_recall_own_place(check))
			pd_locate(&check->survey, check->mount);
		if (check->place.failure || check->place.flags & (PD_PLACE_FOREIGN | PD_PLACE_UNUSUAL))
			return false;
		if (check->right == PD_MAY_WRITE && check->place.magic == K_PROC_SUPER_MAGIC)
			return false;
		pd_narrow_views(check);
		if (!pd_descend(check, dentry, mount->mnt_root) || !pd_place_allows(check, dentry))
			return false;
		if (position >= check->count)
			return true;
		if (position == PD_FAST_INSTANCES || !pd_turn_to(check, position))
			return false;
	}
}

#endif
