/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Takes a check's views from a mount's root down to a file that is near it. Unlike walk.h it reads dentries
 * by direct loads, which need the typed pointers that only a hook has.
 */
#ifndef PADDOCK_CORE_DESCENT_H
#define PADDOCK_CORE_DESCENT_H

#include "bpf-lsm/core/check.h"

#define PD_ALL_VIEWS ((1 << PD_VIEWS) - 1)

/* A name shorter than a piece is always stored in its dentry, here. What follows its end is not cleared. */
PD_INLINE __u64 pd_short_name_offset(void)
{
	return HAS(dentry, d_iname) ? OFFSET(dentry, d_iname) : OFFSET(dentry___short, d_shortname);
}

/* For a name that is long or that wildcards must see. `views` has a bit for each that is to take it. */
PD_FUNCTION int pd_step_views_slowly(struct pd_check *check, __u64 views, __u64 name)
{
	struct pd_scan scan = {.bytes = name};

	if (!check)
		return 0;
	scan.table = pd_instance_table(&check->subject);
	PD_ROLLED
	for (__u64 view = 0; view < PD_VIEWS; view++) {
		PD_OPAQUE(view);
		if (views >> view & 1)
			pd_scan_name(&scan, &check->place.view[view], PD_UNTIL_NUL);
	}
	return 0;
}

/* Returns a bit for each view that could not take the name this way. */
PD_FUNCTION int pd_step_views_by_piece(struct pd_check *check, __u64 first, __u64 second, __u64 third,
                                       __u64 fourth)
{
	const struct pd_piece piece = {{first, second, third, fourth}};
	__u32 views = 0;

	if (!check)
		return PD_ALL_VIEWS;
	PD_ROLLED
	for (int view = 0; view < PD_VIEWS; view++) {
		struct pd_state *state = &check->place.view[view];

		if (state->transitions && !pd_step_piece(pd_instance_table(&check->subject), state, &piece))
			views |= 1 << view;
	}
	return views;
}

PD_INLINE __u32 pd_transitions_line(const struct pd_check *check, const struct pd_state *state)
{
	return PD_INSTANCE_BLOCK(check->subject.instance) + state->transitions;
}

PD_INLINE const struct pd_edge *pd_edge_for(void *image, const struct pd_check *check,
                                            const struct pd_state *state, __u64 hash, int choice)
{
	return pd_element(image,
	                  pd_transitions_line(check, state) + 1 + pd_piece_slot(hash, state->info, choice));
}

/* A name shorter than two words ends within them, so the rest of an edge need not be compared. */
PD_INLINE bool pd_edge_has(const struct pd_edge *edge, __u64 first, __u64 second)
{
	return edge->piece.word[0] == first && edge->piece.word[1] == second;
}

/* Returns the edge that has the name, or else one that does not. The state must have slots. */
PD_INLINE const struct pd_edge *pd_seek_edge(void *image, const struct pd_check *check,
                                             const struct pd_state *state, __u64 first, __u64 second)
{
	__u64 hash = pd_words_hash(first, second, state->info);
	const struct pd_edge *edge = pd_edge_for(image, check, state, hash, 0);

	if (edge && !pd_edge_has(edge, first, second) && edge->displaced)
		return pd_edge_for(image, check, state, hash, 1);
	return edge;
}

PD_INLINE bool pd_step_words(void *image, const struct pd_check *check, struct pd_state *state, __u64 first,
                             __u64 second)
{
	const struct pd_edge *edge;
	const struct pd_transitions *transitions;

	if (PD_INFO_SLOT_BITS(state->info) != PD_NO_SLOTS) {
		edge = pd_seek_edge(image, check, state, first, second);
		if (!edge)
			return false;
		if (pd_edge_has(edge, first, second)) {
			pd_set_state(state, &edge->next);
			return true;
		}
	}
	if (state->info & PD_INFO_ONLY_LITERALS) {
		/* Zeroes that the verifier knew of would make it follow this case apart, to the end of the
		 * walk. */
		__u64 zero = pd_unknown(0);

		((__u64 *)state)[0] = ((__u64 *)state)[1] = zero;
		barrier();
		return true;
	}
	transitions = pd_element(image, pd_transitions_line(check, state));
	if (!transitions || transitions->wildcards)
		return false;
	pd_set_state(state, &transitions->otherwise);
	return true;
}

/* As pd_step_views_by_piece(), for a name shorter than two words. */
PD_FUNCTION int pd_step_views_by_words(struct pd_check *check, __u64 first, __u64 second)
{
	void *image = check ? pd_element(&tables, check->subject.generation & 1) : NULL;
	__u32 views = 0;

	if (!image)
		return PD_ALL_VIEWS;
#pragma unroll
	for (int view = 0; view < PD_VIEWS; view++)
		if (check->place.view[view].transitions &&
		    !pd_step_words(image, check, &check->place.view[view], first, second))
			views |= 1 << view;
	return views;
}

/* The commonest step, without a call: only the visible view goes on, and the name is a literal one. */
PD_INLINE bool pd_step_at_once(void *image, struct pd_check *check, __u64 first, __u64 second)
{
	struct pd_state *view = check->place.view;
	const struct pd_edge *edge;

	if (view[PD_VIEW_HOST].transitions | view[PD_VIEW_FS].transitions ||
	    PD_INFO_SLOT_BITS(view->info) == PD_NO_SLOTS)
		return false;
	edge = pd_seek_edge(image, check, view, first, second);
	if (!edge || !pd_edge_has(edge, first, second))
		return false;
	pd_set_state(view, &edge->next);
	return true;
}

PD_INLINE void pd_step_dentry(void *image, struct pd_check *check, const struct dentry *dentry,
                              __u64 name_offset)
{
	const __u64 *words = (const void *)dentry + name_offset;
	__u64 length = dentry->d_name.len, within = ~(-1ULL << length % 8 * 8), first = words[0], second = 0;
	__u32 views = PD_ALL_VIEWS;

	if (length < 16) {
		if (length < 8)
			first &= within;
		else
			second = words[1] & within;
		if (pd_step_at_once(image, check, first, second))
			return;
		views = pd_step_views_by_words(check, first, second);
	} else if (length < PD_PIECE) {
		__u64 full = -pd_above(23, length);

		views = pd_step_views_by_piece(check, first, words[1], words[2] & (within | full),
		                               words[3] & within & full);
	}
	if (views)
		pd_step_views_slowly(check, views, pd_address(dentry->d_name.name));
}

PD_INLINE bool pd_wants_names(const struct pd_check *check)
{
	const struct pd_state *view = check->place.view;

	return view[PD_VIEW_VISIBLE].transitions ||
	       view[PD_VIEW_HOST].transitions | view[PD_VIEW_FS].transitions;
}

PD_INLINE __u32 pd_sequence_of(const struct dentry *dentry)
{
	return READ_ONCE(dentry->d_seq.seqcount.sequence);
}

struct pd_descent {
	struct pd_check *check;
	void *image;
	const struct dentry *root;
	__u64 name_offset;
	__u32 sequences;
};

/*
 * Defines a function that climbs one name, has `above` deal with the rest, and then matches that name. It
 * returns false if the root is too far. A loop would do, but the verifier would follow each of its turns anew
 * for every path that leads there.
 */
#define PD_DESCENT(name, above) \
	PD_INLINE bool name(struct pd_descent *descent, const struct dentry *dentry) \
	{ \
		if (dentry == descent->root) \
			return true; \
		/* An odd number means a change under way, and so will differ afterwards. */ \
		descent->sequences += pd_sequence_of(dentry) & ~1U; \
		if (!above(descent, READ_ONCE(dentry->d_parent))) \
			return false; \
		if (pd_wants_names(descent->check)) \
			pd_step_dentry(descent->image, descent->check, dentry, descent->name_offset); \
		descent->sequences -= pd_sequence_of(dentry); \
		return true; \
	}

PD_INLINE bool pd_descend_0(struct pd_descent *descent, const struct dentry *dentry)
{
	return dentry == descent->root;
}

PD_DESCENT(pd_descend_1, pd_descend_0)
PD_DESCENT(pd_descend_2, pd_descend_1)
PD_DESCENT(pd_descend_3, pd_descend_2)
PD_DESCENT(pd_descend_4, pd_descend_3)
PD_DESCENT(pd_descend_5, pd_descend_4)
PD_DESCENT(pd_descend_6, pd_descend_5)
PD_DESCENT(pd_descend_7, pd_descend_6)
PD_DESCENT(pd_descend_8, pd_descend_7)
PD_DESCENT(pd_descend_9, pd_descend_8)
PD_DESCENT(pd_descend_10, pd_descend_9)
PD_DESCENT(pd_descend_11, pd_descend_10)
PD_DESCENT(pd_descend_12, pd_descend_11)

_Static_assert(PD_FAST_DEPTH == 12, "pd_descend() takes that many names");

/* Takes the views from the mount's root to the dentry. Returns false if it is too far, or moved meanwhile. */
static __noinline int pd_descend(struct pd_check *check, const struct dentry *dentry,
                                 const struct dentry *root)
{
	struct pd_descent descent = {.check = check,
	                             .image = pd_element(&tables, check->subject.generation & 1),
	                             .root = root,
	                             .name_offset = pd_short_name_offset()};

	PD_OPAQUE(descent.name_offset);
	/* The numbers only grow, so an equal sum means that none of them changed. */
	return descent.image && pd_descend_12(&descent, dentry) && !descent.sequences;
}

#endif
