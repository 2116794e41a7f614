/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a workload that waives the `cgroups` guard may still not do: leave its instance, pull a task into it,
 * or change its limits. Also notes which cgroups confined tasks make, since their names prove nothing.
 */
#ifndef PADDOCK_CORE_CGROUP_CONTROL_H
#define PADDOCK_CORE_CGROUP_CONTROL_H

#include "bpf-lsm/core/learned.h"
#include "bpf-lsm/core/cgroup_names.h"
#include "bpf-lsm/core/peers.h"

/* The files through which a delegated cgroup is managed, as opposed to limited. */
PD_INLINE bool pd_is_delegated_file(__u64 node)
{
	char name[24] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)PEEK(kernfs_node, node, name));
	return PD_IS_TEXT(name, "cgroup.procs") || PD_IS_TEXT(name, "cgroup.threads") ||
	       PD_IS_TEXT(name, "cgroup.subtree_control");
}

/* Values of pd_peer_depth(). */
enum {
	PD_AT_TOP = 1,
	PD_BELOW_TOP,
};

/* Sets `peer` to the cgroup that a write touches. Returns the least pd_peer_depth() at which it may, or 0. */
PD_INLINE int pd_find_cgroup_written(struct pd_check *check)
{
	__u64 inode, node;

	/* Without the waiver, the guard has denied it, or the boundary does without the guard. */
	if (!pd_block_has(check, PD_BLOCK_MANAGES_CGROUPS))
		return 0;
	inode = PEEK(dentry, check->dentry, d_inode);
	node = PEEK(inode, inode ?: PEEK(dentry, PEEK(dentry, check->dentry, d_parent), d_inode), i_private);
	check->peer = pd_node_cgroup(node);
	if (!inode || (check->flags & PD_CHECK_OPENS && pd_is_delegated_file(node)))
		return PD_AT_TOP;
	return PD_BELOW_TOP;
}

PD_LOOP_BODY(pd_try_slice, struct pd_cgroup_reading, reading)
{
	char suffix[8] = {0};

	if (reading->level == reading->levels)
		return true;
	if (!pd_read_cgroup_name(reading))
		return false;
	if (reading->length >= sizeof(".slice") - 1)
		pd_copy(suffix, sizeof(".slice") - 1,
		        reading->name + reading->length - (sizeof(".slice") - 1));
	if (!PD_IS_TEXT(suffix, ".slice"))
		return true;
	pd_next_cgroup_name(reading);
	return false;
}

/* The system's slices are nobody's to manage: an excepted unit, which is an outsider, may lie in one. */
PD_INLINE bool pd_is_system_slice(__u64 cgroup)
{
	struct pd_cgroup_reading reading = {.cgroup = cgroup,
	                                    .levels = PEEK(cgroup, cgroup, level) % PD_MAX_DEPTH};

	PD_LOOP(PD_MAX_READING_TURNS, pd_try_slice, &reading);
	return reading.level && reading.level == reading.levels;
}

/* For a write to the cgroup file system that the rules allow. */
PD_FUNCTION int pd_match_cgroup_write(struct pd_check *check)
{
	int least = check ? pd_find_cgroup_written(check) : 0;

	if (!least)
		return false;
	if (pd_peer_depth(check) >= least &&
	    (check->flags & PD_CHECK_CREATES || !pd_is_system_slice(check->peer)))
		return false;
	return pd_match_fail(check, PD_BY_INSTANCE);
}

PD_INLINE void pd_set_cgroup(struct pd_check *check, __u64 cgroup)
{
	pd_set_verb(check, PD_WRITE, PD_KIND_FILE);
	check->flags = PD_CHECK_CGROUP_OBJECT;
	check->peer = cgroup;
}

PD_INLINE int pd_match_clone(struct pd_check *check)
{
	return !pd_block_has(check, PD_BLOCK_MANAGES_CGROUPS) && pd_match_fail(check, PD_BY_INSTANCE);
}

/* The destination is unknown here. pd_denies_cgroup_move() sees it, but only for those that manage cgroups.
 */
PD_INLINE bool pd_denies_clone_into_cgroup(struct pd_check *check)
{
	pd_set_cgroup(check, 0);
	return pd_denies(check, pd_match_clone);
}

PD_FUNCTION int pd_match_cgroup_move(struct pd_check *check)
{
	if (!check || !pd_block_has(check, PD_BLOCK_MANAGES_CGROUPS))
		return false;
	if (pd_peer_depth(check) && !pd_is_system_slice(check->peer))
		return false;
	return pd_match_fail(check, PD_BY_INSTANCE);
}

/* `meeting` is the cgroup where the paths of a move's two ends meet. If it is inside the instance, so are
 * they. */
PD_INLINE bool pd_denies_cgroup_move(struct pd_check *check, __u64 meeting)
{
	pd_set_cgroup(check, meeting);
	return pd_denies(check, pd_match_cgroup_move);
}

/* The note changes what other boundaries select, so one in audit mode or with no guards makes none. */
PD_FUNCTION int pd_match_new_cgroup(struct pd_check *check)
{
	int refusal;

	if (!check || pd_only_audits(check) || pd_block_has(check, PD_BLOCK_UNGUARDED) ||
	    pd_is_excused(check, pd_cgroup_id(pd_instance_top(&check->subject))))
		return false;
	refusal = pd_charge_note(check, check->new_cgroup_id);
	if (!refusal)
		refusal = pd_store_note(&made_cgroups, check->new_cgroup_id, &(__u8){true});
	return refusal && pd_match_fail(check, refusal);
}

/* Notes that a confined task made it. Denies only if there is no room for the note. */
PD_INLINE bool pd_denies_new_cgroup(struct pd_check *check, __u64 parent, __u64 id)
{
	pd_set_cgroup(check, parent);
	check->new_cgroup_id = id;
	return pd_denies(check, pd_match_new_cgroup);
}

PD_INLINE void pd_forget_cgroup(__u64 id)
{
	pd_close_account(id);
	/* During an upgrade, the other build's program may have removed the note and left its charge. */
	bpf_map_delete_elem(&made_cgroups, &id);
	pd_refund(id);
	if (!PD_BASIC) {
		pd_forget_addresses(id);
		bpf_map_delete_elem(&outsides, &id);
		pd_refund(PD_OUTSIDE_CHARGE(id));
	}
	pd_sweep_if_many_notes();
}

#endif
