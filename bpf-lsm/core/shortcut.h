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

/* For a name that is long or that wildcards must see. */
PD_FUNCTION int pd_step_view_slowly(struct pd_check *check, __u64 view, __u64 name, __u32 length)
{
	pd_table table;

	if (!check)
		return 0;
	table = pd_instance_table(&check->subject);
	PD_CLAMP(view, PD_VIEWS - 1);
	pd_step_name(&table, &check->place.view[view], name, length);
	return 0;
}

/* Returns a bit for each view that could not take the name this way. */
PD_FUNCTION int pd_step_views(struct pd_check *check, __u64 first, __u64 second, __u64 third, __u64 fourth)
{
	const struct pd_piece piece = {{first, second, third, fourth}};
	__u32 views = 0;

	if (!check)
		return PD_ALL_VIEWS;
	PD_ROLLED
	for (int view = 0; view < PD_VIEWS; view++) {
		struct pd_state *state = &check->place.view[view];

		if (state->fan && !pd_step_piece(pd_instance_table(&check->subject), state, &piece))
			views |= 1 << view;
	}
	return views;
}

PD_INLINE __u32 pd_fan_line(const struct pd_check *check, const struct pd_state *state)
{
	return PD_INSTANCE_BLOCK(check->subject.instance) + state->fan;
}

/* A name shorter than two words ends within them, so the rest of an edge need not be compared. */
PD_INLINE bool pd_step_words(void *image, const struct pd_check *check, struct pd_state *state, __u64 first,
                             __u64 second)
{
	const struct pd_edge *edge;
	const struct pd_fan *fan;

	if (PD_SHAPE_SLOT_BITS(state->shape) != PD_NO_SLOTS) {
		edge = pd_element(image, pd_fan_line(check, state) + 1 +
		                                 pd_piece_slot(pd_words_hash(first, second, state->shape),
		                                               state->shape, 0));
		if (edge && (edge->piece.word[0] != first || edge->piece.word[1] != second) &&
		    edge->displaced)
			edge = pd_element(image,
			                  pd_fan_line(check, state) + 1 +
			                          pd_piece_slot(pd_words_hash(first, second, state->shape),
			                                        state->shape, 1));
		if (!edge)
			return false;
		if (edge->piece.word[0] == first && edge->piece.word[1] == second) {
			*state = edge->next;
			return true;
		}
	}
	if (state->shape & PD_SHAPE_ONLY_LITERALS) {
		/* Zeroes that the verifier knew of would make it follow this case apart, to the end of the
		 * walk. */
		__u64 zero = pd_address(NULL);

		((__u64 *)state)[0] = ((__u64 *)state)[1] = zero;
		barrier();
		return true;
	}
	fan = pd_element(image, pd_fan_line(check, state));
	if (!fan || fan->wildcards)
		return false;
	*state = fan->otherwise;
	return true;
}

/* As pd_step_views(), for the two views that few checks need. */
PD_FUNCTION int pd_step_inner_views(struct pd_check *check, __u64 first, __u64 second)
{
	void *image = check ? pd_element(&tables, check->subject.generation & 1) : NULL;
	__u32 views = 0;

	if (!image)
		return PD_ALL_VIEWS & ~(1 << PD_VIEW_VISIBLE);
#pragma unroll
	for (int view = PD_VIEW_HOST; view < PD_VIEWS; view++)
		if (check->place.view[view].fan &&
		    !pd_step_words(image, check, &check->place.view[view], first, second))
			views |= 1 << view;
	return views;
}

/* As pd_step_views(). */
PD_INLINE int pd_step_dentry(void *image, struct pd_check *check, const struct dentry *dentry)
{
	const __u64 *words = pd_short_name(dentry);
	struct pd_state *view = check->place.view;
	__u32 length = dentry->d_name.len;
	__u64 mask = (1ULL << length % 8 * 8) - 1, first = words[0], second = 0;
	int views = 0;

	if (length >= PD_PIECE)
		return PD_ALL_VIEWS;
	if (length >= 16) {
		__u64 full = -pd_above(23, length);

		return pd_step_views(check, first, words[1], words[2] & (mask | full),
		                     words[3] & mask & full);
	}
	if (length < 8)
		first &= mask;
	else
		second = words[1] & mask;
	if (view[PD_VIEW_HOST].fan | view[PD_VIEW_FS].fan)
		views = pd_step_inner_views(check, first, second);
	if (view[PD_VIEW_VISIBLE].fan && !pd_step_words(image, check, &view[PD_VIEW_VISIBLE], first, second))
		views |= 1 << PD_VIEW_VISIBLE;
	return views;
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
	       (summary.parts.allowed_if_owned & check->right && pd_ownership(check, pd_inode_of(dentry)));
}

/* Takes the views from the mount's root to the dentry. Returns false if it is too far, or moved meanwhile. */
static __noinline int pd_descend(struct pd_check *check, const struct dentry *dentry,
                                 const struct dentry *root)
{
	const struct pd_state *view = check->place.view;
	const struct dentry *chain[PD_FAST_DEPTH];
	__u32 sequences = 0;
	int depth = 0;
	void *image;

	PD_ROLLED
	for (; depth < PD_FAST_DEPTH && dentry != root; depth++) {
		/* An odd number means a change under way, and so will differ afterwards. */
		sequences += READ_ONCE(dentry->d_seq.seqcount.sequence) & ~1U;
		chain[depth] = dentry;
		dentry = READ_ONCE(dentry->d_parent);
	}
	image = pd_element(&tables, check->subject.generation & 1);
	if (dentry != root || !image)
		return false;
	PD_ROLLED
	while (depth--) {
		dentry = chain[depth];
		if (view[PD_VIEW_VISIBLE].fan | view[PD_VIEW_HOST].fan | view[PD_VIEW_FS].fan) {
			int views = pd_step_dentry(image, check, dentry);

			PD_ROLLED
			for (int slow = 0; views && slow < PD_VIEWS; slow++, views >>= 1)
				if (views & 1)
					pd_step_view_slowly(check, slow, pd_address(dentry->d_name.name),
					                    dentry->d_name.len);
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
