/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Takes a check's position from a mount's root down to a file that is near it. Unlike walk.h it reads
 * dentries by direct loads, which need the typed pointers that only a hook and its static callees have.
 *
 * Each component goes to the cheapest that can take it: the cache of steps, the tables, or the whole matcher.
 */
#ifndef PADDOCK_CORE_DESCENT_H
#define PADDOCK_CORE_DESCENT_H

#include "bpf-lsm/core/mounts.h"
#include "bpf-lsm/core/step_cache.h"

/* Takes `stepping` over a name that is shorter than a piece. Returns false if wildcards must see it. */
PD_FUNCTION int pd_step_view(struct pd_check *check, const struct pd_piece *name)
{
	struct pd_lines lines;

	return check && name && pd_lines_open(&lines, pd_instance_table(&check->subject)) &&
	       pd_step_piece(&lines, &check->stepping, name);
}

/* The same by the whole matcher, over any name. */
PD_FUNCTION int pd_scan_view(struct pd_check *check, __u64 name)
{
	if (check)
		pd_scan_component(pd_instance_table(&check->subject), &check->stepping, name, PD_UNTIL_NUL);
	return 0;
}

/*
 * Sets the position to where a name leads from a stamp. `long_name` is 0, or the address of a name that no
 * piece holds. Any other is matched from the copy in `name`, so that a rename cannot put one name's step into
 * the cache under another. Returns false if the position is spoilt.
 */
PD_FUNCTION int pd_step_views(struct pd_check *check, __u64 from, const struct pd_piece *name,
                              __u64 long_name)
{
	struct pd_position *position;
	struct pd_stamped next;

	if (!check || !name)
		return false;
	position = &check->position;
	if (!long_name && pd_find_step(from, name, PD_PIECE_WORDS, &next))
		return pd_recall_position(position, next.stamp);
	if (position->stamp != from && !pd_recall_position(position, from))
		return false;
	pd_begin_position(position);
	PD_ROLLED
	for (__u64 view = 0; view < PD_VIEWS; view++) {
		if (!position->transitions[view])
			continue;
		check->stepping = (struct pd_state){.transitions = position->transitions[view],
		                                    .info = position->info[view]};
		if (long_name || !pd_step_view(check, name))
			pd_scan_view(check, long_name ?: pd_address(name));
		if (check->stepping.outcome == PD_NO_LINE)
			return false;
		pd_place_view(position, view, &check->stepping);
	}
	pd_end_position(position);
	if (!long_name && pd_is_padded(name))
		pd_cache_step(from, name, position);
	return true;
}

/* A name shorter than a piece is always stored in its dentry, here. What follows its end is not cleared. */
PD_INLINE __u64 pd_inline_name_offset(void)
{
	return HAS(dentry, d_iname) ? OFFSET(dentry, d_iname) : OFFSET(dentry___short, d_shortname);
}

/* The word in which a name of this length ends, with the bytes after its end cleared. Little-endian. */
PD_INLINE __u64 pd_last_word(__u64 word, __u64 length)
{
	return word & ~(-1ULL << length % 8 * 8);
}

/* As pd_step_views(). */
static __noinline int pd_step_any_dentry(struct pd_check *check, const struct dentry *dentry, __u64 from)
{
	const __u64 *stored = (const void *)dentry + pd_inline_name_offset();
	struct pd_piece name = {0};
	__u64 length = dentry->d_name.len, long_name = 0;

	if (length < 8)
		name = (struct pd_piece){{pd_last_word(stored[0], length)}};
	else if (length < 16)
		name = (struct pd_piece){{stored[0], pd_last_word(stored[1], length)}};
	else if (length < 24)
		name = (struct pd_piece){{stored[0], stored[1], pd_last_word(stored[2], length)}};
	else if (length < PD_PIECE)
		name = (struct pd_piece){{stored[0], stored[1], stored[2], pd_last_word(stored[3], length)}};
	else
		long_name = pd_address(dentry->d_name.name);
	return pd_step_views(check, from, &name, long_name);
}

/* The commonest step takes no call: the name is short, and cached. Returns false if the position is spoilt.
 */
PD_INLINE bool pd_step_dentry(struct pd_check *check, struct pd_stamped *at, const struct dentry *dentry,
                              __u64 name_offset)
{
	const __u64 *name = (const void *)dentry + name_offset;
	__u64 length = dentry->d_name.len;

	if (length < 8) {
		if (pd_find_step(at->stamp, &(struct pd_piece){{pd_last_word(name[0], length)}}, 1, at))
			return true;
	} else if (length < 16) {
		if (pd_find_step(at->stamp, &(struct pd_piece){{name[0], pd_last_word(name[1], length)}}, 2,
		                 at))
			return true;
	} else if (length < 24) {
		/* Such as x86_64-linux-gnu, through which every exec goes. */
		if (pd_find_step(at->stamp,
		                 &(struct pd_piece){{name[0], name[1], pd_last_word(name[2], length)}}, 3,
		                 at))
			return true;
	}
	if (!pd_step_any_dentry(check, dentry, at->stamp))
		return false;
	*at = (struct pd_stamped){check->position.stamp, check->position.outlook};
	return true;
}

PD_INLINE __u32 pd_sequence_of(const struct dentry *dentry)
{
	return READ_ONCE(dentry->d_seq.seqcount.sequence);
}

/*
 * Takes the position's outlook from the mount's root to the dentry. Returns false if it is too far, or moved
 * meanwhile.
 *
 * It climbs, and then matches on the way back down. A rename raises its dentry's sequence number, and those
 * only grow, so if their sum is the same on the way down as on the way up, the path did not change. Both
 * loops are unrolled, since the verifier keeps a pointer's type only in a stack slot with a constant index.
 */
static __noinline int pd_descend(struct pd_check *check, const struct dentry *dentry,
                                 const struct dentry *root)
{
	const struct dentry *path[PD_FAST_DEPTH];
	__u64 name_offset = pd_inline_name_offset();
	struct pd_stamped at;
	__u32 sequences = 0;
	int depth = 0;

	/* Keeps the offset in a register. Otherwise each use would test again which field this kernel has. */
	barrier_var(name_offset);
#pragma unroll
	for (int i = 0; i < PD_FAST_DEPTH; i++) {
		if (dentry == root)
			continue;
		path[i] = dentry;
		depth = i + 1;
		/* An odd number means a change under way, so rounding it down makes the sums differ. */
		sequences += pd_sequence_of(dentry) & ~1U;
		PD_FENCE();
		dentry = READ_ONCE(dentry->d_parent);
	}
	if (dentry != root)
		return false;
	at = (struct pd_stamped){check->position.stamp, check->position.outlook};
#pragma unroll
	for (int i = PD_FAST_DEPTH - 1; i >= 0; i--) {
		if (i >= depth)
			continue;
		/* Otherwise clang spills the address of each field, which costs 5% of an open. */
		barrier_var(check);
		if (pd_is_undecided(at.outlook, check->right) &&
		    !pd_step_dentry(check, &at, path[i], name_offset))
			return false;
		PD_FENCE();
		sequences -= pd_sequence_of(path[i]);
	}
	check->position.outlook = at.outlook;
	return !sequences;
}

#endif
