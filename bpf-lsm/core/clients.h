/* SPDX-License-Identifier: GPL-2.0-only */
/* The `accept` verb and quarantines, both of which go by the cgroup of a socket and not of a task. */
#ifndef PADDOCK_CORE_CLIENTS_H
#define PADDOCK_CORE_CLIENTS_H

#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/peers.h"

/* Whether the listener in `peer` escapes this boundary's `accept` rules, which packets meet by its cgroup. */
PD_FUNCTION int pd_match_listener(struct pd_check *check)
{
	__u64 id;

	if (!check || !pd_block_has(check, PD_BLOCK_JUDGES_ACCEPT))
		return false;
	id = pd_cgroup_id(check->peer);
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED; position++)
		if (PD_INSTANCE_BLOCK(pd_instance_at(check->peer, id, check->subject.generation, position)) ==
		    PD_INSTANCE_BLOCK(check->subject.instance))
			return false;
	return pd_match_fail(check, PD_BY_OUTSIDE_LISTENER);
}

/* The key holds the client's address and the local port, and `peer` its cgroup. */
PD_INLINE int pd_match_client(struct pd_check *check)
{
	if (!pd_block_has(check, PD_BLOCK_JUDGES_ACCEPT) && check->count <= PD_MAX_STACKED)
		return false;
	pd_match_begin(check);
	pd_match_add(&check->match, pd_key_outcome(check));
	pd_add_peer_cgroup(check,
	                   (check->kind == PD_KIND_INET4 ? check->key.word[1] : check->key.word[4]) & 0xffff);
	return true;
}

PD_FUNCTION int pd_is_quarantined(struct pd_check *check)
{
	/* The quarantine may be the boundary that did not fit. */
	if (!check || check->count > PD_MAX_STACKED)
		return true;
	pd_for_each_instance(check, position)
		if (pd_block_has(check, PD_BLOCK_QUARANTINE))
			return true;
	return false;
}

#endif
