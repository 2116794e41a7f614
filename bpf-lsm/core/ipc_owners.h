/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who made a System V object or a POSIX queue. The kernel keeps no cgroup for them, and they outlive their
 * makers, so the maker's instances are noted by boundary and cgroup path. An object with no note was made
 * outside.
 */
#ifndef PADDOCK_CORE_IPC_OWNERS_H
#define PADDOCK_CORE_IPC_OWNERS_H

#include "bpf-lsm/core/cgroup_names.h"
#include "bpf-lsm/core/peers.h"

PD_LOOP_BODY(pd_digest_name, struct pd_cgroup_reading, reading)
{
	if (pd_read_cgroup_name(reading))
		pd_next_cgroup_name(reading);
	return reading->level >= reading->levels;
}

/* Of the path of the instance's top cgroup. It is keyed, so that no tenant can make a path with another's. */
PD_FUNCTION __u64 pd_path_digest(const struct pd_subject *subject)
{
	struct pd_cgroup_reading reading;

	if (!subject)
		return 0;
	reading = (struct pd_cgroup_reading){.cgroup = subject->cgroup,
	                                     .digest = live.secret,
	                                     .levels = PD_INSTANCE_LEVEL(subject->instance)};
	PD_LOOP(PD_MAX_READING_TURNS, pd_digest_name, &reading);
	return reading.digest;
}

struct pd_finding_block {
	pd_table image;
	__u64 id;
	__u32 line, end;
};

PD_LOOP_BODY(pd_try_block, struct pd_finding_block, finding)
{
	const struct pd_block *block = pd_own_line(finding->image, finding->line);

	if (!block || finding->line >= finding->end || block->id == finding->id)
		return true;
	finding->line += block->lines;
	return false;
}

/* The first line of the block of the boundary with this ID, or 0. */
PD_FUNCTION __u32 pd_find_block(__u32 generation, __u64 id)
{
	struct pd_finding_block finding = {.id = id, .line = 1};

	finding.image = pd_table_at(generation, 0);
	finding.end = pd_index_table(generation);
	PD_LOOP(PD_MAX_BOUNDARIES, pd_try_block, &finding);
	return finding.line < finding.end ? finding.line : 0;
}

/* The first line of a maker's block, or 0. Most objects are the asker's own, and need no search. */
PD_INLINE __u32 pd_maker_block(const struct pd_check *check, __u64 id)
{
	return id == pd_boundary_of(&check->subject) ? PD_INSTANCE_BLOCK(check->subject.instance)
	                                             : pd_find_block(check->subject.generation, id);
}

/* Adds the rules for one of the maker's instances, and updates `peer_type`, which starts as PD_PEER_HOST. */
PD_FUNCTION int pd_add_maker(struct pd_check *check, const struct pd_ipc_owner *owner, __u32 position)
{
	const struct pd_block *block;
	bool unguarded;
	__u32 line;
	__u64 id;

	position %= PD_MAX_STACKED;
	id = owner ? owner->boundary[position] : 0;
	if (!check || !id)
		return 0;
	line = pd_maker_block(check, id);
	block = line ? pd_own_line(pd_table_at(check->subject.generation, line), PD_LINE_BLOCK) : NULL;
	/* What was made in audit mode counts as its boundary's once that enforces. */
	if (pd_counts_as_absent(check, owner->named & PD_MAKER_AUDITED << position) &&
	    (!block || block->flags & PD_BLOCK_AUDIT_MODE))
		return 0;
	unguarded = block ? block->flags & PD_BLOCK_UNGUARDED : owner->named & PD_MAKER_UNGUARDED << position;
	if (block && block->flags & PD_BLOCK_TENANT && line != PD_INSTANCE_BLOCK(check->subject.instance))
		unguarded = true;
	if (check->peer_type == PD_PEER_HOST && !unguarded)
		check->peer_type = PD_PEER_UNKNOWN;
	if (id == pd_boundary_of(&check->subject) &&
	    owner->path_digest[position] == pd_path_digest(&check->subject))
		check->peer_type = PD_PEER_SELF;
	if (!(owner->named >> position & 1))
		return 0;
	pd_add_peer(check, PD_PEER_BOUNDARY, id, 0);
	/* For the log, which only a stranger's object reaches. */
	if (check->peer_type == PD_PEER_UNKNOWN && !check->peer_block && !unguarded)
		check->peer_block = line;
	return 0;
}

/* Whether the caller has an IPC namespace of its own, where a container confined late finds its objects. */
PD_INLINE bool pd_has_private_ipc(void)
{
	return pd_init_task() && PEEK(nsproxy, PEEK(task_struct, pd_init_task(), nsproxy), ipc_ns) !=
	                                 (__u64)pd_current()->nsproxy->ipc_ns;
}

PD_INLINE __u32 pd_pod_tag(__u64 pod)
{
	return pod ? pd_cgroup_id(pod) : 0;
}

PD_INLINE bool pd_was_made_in_pod(const struct pd_check *check, const struct pd_ipc_owner *owner)
{
	__u32 pod = owner ? owner->named >> PD_MAKER_POD_SHIFT : 0;

	return pod && pod == pd_pod_tag(pd_known_pod(check));
}

/* Returns false if only the cgroup in `peer` can tell. */
PD_FUNCTION int pd_match_maker(struct pd_check *check)
{
	const struct pd_ipc_owner *owner;
	__u64 object;

	if (!check)
		return true;
	object = check->ipc_object;
	owner = bpf_map_lookup_elem(&ipc_owners, &object);
	pd_match_begin(check);
	check->peer_type = PD_PEER_HOST;
	check->peer_block = 0;
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED; position++)
		pd_add_maker(check, owner, position);
	if (check->peer_type == PD_PEER_HOST && check->peer)
		return false;
	if (check->peer_type == PD_PEER_HOST && pd_has_private_ipc())
		check->peer_type = PD_PEER_SELF;
	if (check->peer_type == PD_PEER_UNKNOWN && pd_was_made_in_pod(check, owner))
		check->peer_type = PD_PEER_POD;
	pd_add_peer(check, check->peer_type, 0, 0);
	if (check->peer_type == PD_PEER_UNKNOWN && check->peer_block)
		check->peer_type = PD_PEER_BOUNDARY;
	return true;
}

PD_INLINE int pd_match_ipc(struct pd_check *check)
{
	return pd_match_maker(check) || pd_match_peer_cgroup(check);
}

/* `maker` is the cgroup of the task that made it, where the kernel still knows that task. */
PD_INLINE bool pd_denies_ipc(struct pd_check *check, __u64 object, __u64 maker)
{
	pd_set_verb(check, PD_IPC, PD_KIND_PEER);
	check->ipc_object = object;
	check->peer = maker;
	return pd_denies(check, pd_match_ipc);
}

PD_INLINE bool pd_is_queue(const struct inode *inode)
{
	return inode->i_sb->s_magic == K_MQUEUE_MAGIC && (inode->i_mode & K_S_IFMT) == K_S_IFREG;
}

PD_FUNCTION int pd_fill_owner(const struct pd_check *check, struct pd_ipc_owner *owner, __u32 position)
{
	position %= PD_MAX_STACKED;
	if (!check || !owner)
		return 0;
	owner->boundary[position] = pd_boundary_of(&check->subject);
	owner->path_digest[position] = pd_path_digest(&check->subject);
	owner->named |= PD_INSTANCE_NAMED(check->subject.instance) << position;
	if (pd_only_audits(check))
		owner->named |= PD_MAKER_AUDITED << position;
	if (pd_block_has(check, PD_BLOCK_UNGUARDED))
		owner->named |= PD_MAKER_UNGUARDED << position;
	else if (!(owner->named >> PD_MAKER_POD_SHIFT))
		owner->named |= (__u64)pd_pod_tag(pd_pod_of(check)) << PD_MAKER_POD_SHIFT;
	return 0;
}

/* Returns false, with the check's `refusal` set, if there is no room. Nothing else can reach the object yet.
 */
PD_INLINE bool pd_store_maker(struct pd_check *check, __u64 object)
{
	struct pd_ipc_owner *owner;

	check->refusal = pd_store_note(&ipc_owners, object, pd_element(&blank, 0));
	if (check->refusal)
		return false;
	owner = bpf_map_lookup_elem(&ipc_owners, &object);
	pd_for_each_instance(check, position)
		pd_fill_owner(check, owner, position);
	return true;
}

/* The same, within the tenant's share. */
PD_INLINE bool pd_note_maker(struct pd_check *check, __u64 object)
{
	check->refusal = pd_charge_note(check, object);
	return !check->refusal && pd_store_maker(check, object);
}

/*
 * A queue is made before it can be refused, and with no note a neighbour would take it for the host's. So in
 * the host's namespace it is noted even beyond the share; the kernel's own limit on queues bounds those.
 */
PD_INLINE bool pd_note_queue_maker(struct pd_check *check, __u64 inode)
{
	return (!pd_charge_note(check, inode) || !pd_has_private_ipc()) && pd_store_maker(check, inode);
}

PD_INLINE void pd_forget_maker(__u64 object)
{
	pd_forget_note(&ipc_owners, object);
}

#endif
