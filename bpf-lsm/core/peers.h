/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks by who is at the other end. */
#ifndef PADDOCK_CORE_PEERS_H
#define PADDOCK_CORE_PEERS_H

#include "bpf-lsm/core/pods.h"
#include "bpf-lsm/core/verdict.h"

PD_INLINE void pd_add_peer(struct pd_check *check, __u32 type, __u64 boundary, __u32 port)
{
	pd_match_peer(pd_instance_table(&check->subject), &check->match, check->verb, type, boundary, port);
}

PD_INLINE bool pd_is_same_instance(const struct pd_subject *subject, __u64 cgroup, __u32 instance)
{
	__u32 level = PD_INSTANCE_LEVEL(instance);

	return PD_INSTANCE_BLOCK(instance) == PD_INSTANCE_BLOCK(subject->instance) &&
	       level == PD_INSTANCE_LEVEL(subject->instance) &&
	       pd_ancestor(cgroup, level) == pd_instance_top(subject);
}

/*
 * Audit mode changes no verdict, so to an enforcing boundary one in audit mode is not there. Two in audit
 * mode do see each other, so that their records show what would happen if both enforced.
 */
PD_INLINE bool pd_counts_as_absent(const struct pd_check *check, bool peer_only_audits)
{
	return peer_only_audits && !pd_only_audits(check);
}

/*
 * Adds the rules for one of the peer's instances. Returns what that one makes it, where PD_PEER_POD says only
 * that the two instances are at one level. A monitor such as conmon lies in the pod too, but is no instance.
 */
PD_FUNCTION __u32 pd_add_peer_instance(struct pd_check *check, __u32 instance, __u32 port)
{
	const struct pd_block *block;

	if (!check)
		return PD_PEER_UNKNOWN;
	block = pd_own_line(pd_table_at(check->subject.generation, PD_INSTANCE_BLOCK(instance)),
	                    PD_LINE_BLOCK);
	if (block && PD_INSTANCE_NAMED(instance)) {
		pd_add_peer(check, PD_PEER_BOUNDARY, block->id, port);
		/* One with no guards may be over most of the host, so its name would say little in the log.
		 */
		if (check->kind == PD_KIND_PEER && check->peer_type != PD_PEER_SELF &&
		    !(block->flags & PD_BLOCK_UNGUARDED)) {
			check->peer_type = PD_PEER_BOUNDARY;
			check->peer_block = PD_INSTANCE_BLOCK(instance);
		}
	}
	if (pd_is_same_instance(&check->subject, check->peer, instance))
		return PD_PEER_SELF;
	if (block && block->flags & PD_BLOCK_UNGUARDED)
		return PD_PEER_HOST;
	if (block && block->flags & PD_BLOCK_TENANT && PD_INSTANCE_BLOCK(instance ^ check->subject.instance))
		return PD_PEER_HOST;
	return PD_INSTANCE_LEVEL(instance) == PD_INSTANCE_LEVEL(check->subject.instance) ? PD_PEER_POD
	                                                                                 : PD_PEER_UNKNOWN;
}

/* `peers` has a bit for what each of its instances makes the cgroup in `peer`. */
PD_INLINE __u32 pd_peer_type(const struct pd_check *check, __u32 peers)
{
	if (peers & 1 << PD_PEER_SELF)
		return PD_PEER_SELF;
	if (peers & 1 << PD_PEER_POD &&
	    pd_known_pod(check) == pd_ancestor(check->peer, PD_INSTANCE_LEVEL(check->subject.instance) - 1))
		return PD_PEER_POD;
	return peers & ~(1 << PD_PEER_HOST) ? PD_PEER_UNKNOWN : PD_PEER_HOST;
}

/* Adds to the match the rules about the cgroup in `peer`. */
PD_FUNCTION int pd_add_peer_cgroup(struct pd_check *check, __u32 port)
{
	__u32 peers, type;

	if (!check)
		return 0;
	if (check->kind == PD_KIND_PEER)
		check->peer_type = PD_PEER_UNKNOWN;
	peers = check->peer && pd_cgroup_id(check->peer) ? 0 : 1 << PD_PEER_UNKNOWN;
	PD_ROLLED
	for (__u32 position = 0; check->peer && position < PD_MAX_STACKED; position++) {
		__u32 instance = pd_instance_at(check->peer, pd_cgroup_id(check->peer),
		                                check->subject.generation, position);

		if (!instance)
			break;
		if (pd_counts_as_absent(check, instance & PD_INSTANCE_AUDITS))
			continue;
		peers = pd_unknown(peers | 1 << pd_add_peer_instance(check, instance, port));
	}
	type = pd_peer_type(check, peers);
	if (check->kind == PD_KIND_PEER && type != PD_PEER_UNKNOWN)
		check->peer_type = type;
	pd_add_peer(check, type, 0, port);
	return 0;
}

PD_INLINE int pd_match_peer_cgroup(struct pd_check *check)
{
	pd_match_begin(check);
	pd_add_peer_cgroup(check, 0);
	return true;
}

/* On 7.x, either lets a task read another's memory map and environment after the ptrace hook has refused. */
#define PD_OVERRIDING_CAPABILITIES (1ULL << K_CAP_PERFMON | 1ULL << K_CAP_SYS_ADMIN)

PD_INLINE bool pd_overrides_inspect(__u32 capability)
{
	return PD_OVERRIDING_CAPABILITIES >> (capability % 64) & 1;
}

PD_INLINE bool pd_denies_peer(struct pd_check *check, enum pd_verb verb, __u64 cgroup)
{
	pd_set_verb(check, verb, PD_KIND_PEER);
	check->peer = cgroup;
	return pd_denies(check, pd_match_peer_cgroup);
}

/* The level, within the asking instance, of the cgroup in `peer`: 1 for its top cgroup, 0 for outside it. */
PD_INLINE int pd_peer_depth(const struct pd_check *check)
{
	__u64 id;

	if (!check->peer)
		return 0;
	id = pd_cgroup_id(check->peer);
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED; position++) {
		__u32 instance = pd_instance_at(check->peer, id, check->subject.generation, position);

		if (PD_INSTANCE_BLOCK(instance) != PD_INSTANCE_BLOCK(check->subject.instance))
			continue;
		if (!pd_is_same_instance(&check->subject, check->peer, instance))
			return 0;
		return 1 + PEEK(cgroup, check->peer, level) - PD_INSTANCE_LEVEL(instance);
	}
	return 0;
}

#endif
