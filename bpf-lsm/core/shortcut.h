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

/* A name shorter than a piece is always stored in its dentry. What follows its end is not cleared. */
PD_INLINE void pd_load_short_name(const struct dentry *dentry, __u32 length, struct pd_piece *piece)
{
	const __u64 *words = HAS(dentry, d_iname)
	                             ? (const void *)dentry + OFFSET(dentry, d_iname)
	                             : (const void *)dentry + OFFSET(dentry___short, d_shortname);
	__u64 mask = (1ULL << length % 8 * 8) - 1;

	if (length < 8) {
		*piece = (struct pd_piece){{words[0] & mask}};
	} else if (length < 16) {
		*piece = (struct pd_piece){{words[0], words[1] & mask}};
	} else {
		__u64 third_full = -pd_above(23, length);

		*piece = (struct pd_piece){
		        {words[0], words[1], words[2] & (mask | third_full), words[3] & mask & third_full}};
	}
}

/* Drops the views in which nothing beneath can matter. Returns whether any still needs names. */
PD_FUNCTION int pd_narrow_views(struct pd_check *check)
{
	struct pd_state *view;
	__u32 reach;

	if (!check)
		return false;
	view = check->place.view;
	reach = check->place.flags & PD_PLACE_HOST_MOUNT ? PD_SHAPE(0, 0, 0, check->right)
	                                                 : PD_SHAPE(0, 0, check->right, 0);
	if (!(view[PD_VIEW_HOST].shape & reach))
		view[PD_VIEW_HOST].fan = 0;
	if (check->place.flags & PD_PLACE_DEFAULT_ALLOW) {
		if (!(view[PD_VIEW_VISIBLE].shape & reach))
			view[PD_VIEW_VISIBLE].fan = 0;
		if (!(view[PD_VIEW_FS].shape & reach))
			view[PD_VIEW_FS].fan = 0;
	}
	return (view[PD_VIEW_VISIBLE].fan | view[PD_VIEW_HOST].fan | view[PD_VIEW_FS].fan) != 0;
}

/* For a name that is long or that wildcards must see. `views` has a bit for each that has yet to take it. */
PD_FUNCTION int pd_step_views_slowly(struct pd_check *check, __u32 views, __u64 dentry)
{
	__u64 name = PEEK(dentry, dentry, d_name.name), length = PEEK(dentry, dentry, d_name.len);

	PD_ROLLED
	for (int view = 0; check && view < PD_VIEWS; view++)
		if (views >> view & 1)
			pd_step_name(&(pd_table){pd_instance_table(&check->subject)},
			             &check->place.view[view], name, length);
	return 0;
}

#define PD_ALL_VIEWS ((1 << PD_VIEWS) - 1)
#define PD_VIEWS_LIVE (1 << PD_VIEWS)

/* Returns a bit for each view that could not take the name this way, and PD_VIEWS_LIVE if any needs more. */
PD_FUNCTION int pd_step_views(struct pd_check *check, const struct pd_piece *piece)
{
	__u32 result = 0;

	if (!check || !piece)
		return PD_ALL_VIEWS | PD_VIEWS_LIVE;
#pragma unroll
	for (int view = 0; view < PD_VIEWS; view++) {
		struct pd_state *state = &check->place.view[view];

		if (!state->fan)
			continue;
		if (!pd_step_piece(pd_instance_table(&check->subject), state, piece))
			result |= 1 << view;
		if (state->fan)
			result |= PD_VIEWS_LIVE;
	}
	return result;
}

PD_INLINE bool pd_place_allows(const struct pd_check *check)
{
	const struct pd_state *view = check->place.view;
	union {
		struct pd_summary parts;
		__u32 whole;
	} summary;
	__u32 allowed, doubtful;

	summary.whole = *(const __u32 *)&view[0].summary | *(const __u32 *)&view[1].summary |
	                *(const __u32 *)&view[2].summary;
	allowed = check->conditions & PD_IF_OWNED ? summary.parts.allowed_if_owned : summary.parts.allowed;
	doubtful = check->place.flags & PD_PLACE_HOST_MOUNT ? summary.parts.doubtful_if_host_mount
	                                                    : summary.parts.doubtful;
	return !(doubtful & check->right) &&
	       (allowed & check->right || check->place.flags & PD_PLACE_DEFAULT_ALLOW);
}

/* Returns whether the instance in hand plainly allows it. */
static __noinline int pd_descend(struct pd_check *check, const struct dentry *dentry,
                                 const struct dentry *root)
{
	const struct dentry *chain[PD_FAST_DEPTH];
	__u32 sequences = 0, changing = 0;
	struct pd_piece piece;
	int depth = 0, live;

	PD_ROLLED
	for (; dentry != root; depth++) {
		__u32 sequence;

		if (depth == PD_FAST_DEPTH)
			return false;
		sequence = READ_ONCE(dentry->d_seq.seqcount.sequence);
		sequences += sequence;
		changing |= sequence;
		chain[depth] = dentry;
		dentry = READ_ONCE(dentry->d_parent);
	}
	if (changing & 1)
		return false;
	live = pd_narrow_views(check);
	PD_ROLLED
	while (depth--) {
		dentry = chain[depth];
		if (live) {
			__u32 length = dentry->d_name.len;

			live = PD_ALL_VIEWS | PD_VIEWS_LIVE;
			if (length < PD_PIECE) {
				pd_load_short_name(dentry, length, &piece);
				live = pd_step_views(check, &piece);
			}
			if (live & PD_ALL_VIEWS)
				pd_step_views_slowly(check, live, pd_address(dentry));
		}
		/* The numbers only grow, so an equal sum means that none of them changed. */
		sequences -= READ_ONCE(dentry->d_seq.seqcount.sequence);
	}
	return !sequences && pd_place_allows(check);
}

/* After pd_ask_file(). */
PD_INLINE bool pd_plainly_allowed(struct pd_check *check, const struct vfsmount *mount,
                                  const struct dentry *dentry)
{
	if (check->count > PD_FAST_INSTANCES || check->conditions & PD_IF_SET_ID)
		return false;
	PD_ROLLED
	for (__u32 position = 1;; position++) {
		pd_locate(&check->survey, check->mount);
		if (check->place.failure || check->place.flags & (PD_PLACE_FOREIGN | PD_PLACE_UNUSUAL) ||
		    !pd_descend(check, dentry, mount->mnt_root))
			return false;
		if (position >= check->count)
			return true;
		if (position == PD_FAST_INSTANCES || !pd_turn_to(check, position))
			return false;
	}
}

#endif
