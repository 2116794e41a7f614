/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks on where an IP socket connects or sends to. */
#ifndef PADDOCK_CORE_DESTINATIONS_H
#define PADDOCK_CORE_DESTINATIONS_H

#include "bpf-lsm/core/addresses.h"
#include "bpf-lsm/core/dialogues.h"
#include "bpf-lsm/core/learned.h"

PD_INLINE int pd_match_destination(struct pd_check *check)
{
	pd_match_key(check);
	pd_add_learned_names(check);
	return true;
}

/* For a destination with the port of DNS. Any other server could tell the instance whatever it likes. */
PD_EXTENDED_FUNCTION int pd_match_resolver(struct pd_check *check, bool is_watched)
{
	if (!check || !pd_block_has(check, PD_BLOCK_JUDGES_NAMES))
		return false;
	if (pd_is_resolver(pd_instance_table(&check->subject), check->kind, &check->key))
		return !is_watched && pd_match_fail(check, PD_BY_MAP_FULL);
	/* Go connects to this port of each address that it is told, to put them in order. */
	if (check->host_name)
		check->flags |= PD_CHECK_QUIET;
	return pd_match_fail(check, PD_BY_UNKNOWN_RESOLVER);
}

/* For connect(2) on the commonest sockets, whose address a hook can load directly. */
PD_INLINE bool pd_connect_fast_path(struct pd_check *check, const struct sock *sock, const void *address)
{
	const __u16 *halves = address;
	__u32 protocol = sock->sk_protocol;
	__be32 destination;

	if (halves[0] != K_AF_INET || (protocol != K_IPPROTO_TCP && protocol != K_IPPROTO_UDP) ||
	    sock->sk_type == K_SOCK_RAW)
		return false;
	destination = READ_ONCE(*(const __be32 *)(halves + 2));
	pd_set_verb(check, PD_CONNECT, PD_KIND_INET4);
	pd_set_address4(check, destination,
	                PD_PORT(protocol == K_IPPROTO_TCP ? PD_TCP : PD_UDP, bpf_ntohs(halves[1])));
	return destination && halves[1] != bpf_htons(PD_DNS_PORT) &&
	       pd_key_fast_path(check, PD_SPACE_CONNECT4);
}

PD_INLINE bool pd_denies_destination(struct pd_check *check, const struct sock *sock, __u64 address,
                                     int length, enum pd_unspecified unspecified, bool steered)
{
	bool asks;

	pd_set_verb(check, PD_CONNECT, PD_KIND_INET4);
	if (!pd_read_address(check, sock, address, length, unspecified))
		return false;
	if (!check->key.word[0])
		pd_fold_wildcard(check, pd_address(sock), steered);
	asks = pd_port_of(check->kind, &check->key) == PD_DNS_PORT && pd_image_has(PD_BLOCK_LEARNS_NAMES);
	if (!asks && pd_key_fast_path(check, pd_space_of(PD_CONNECT, check->kind)))
		return pd_is_denied(check);
	if (pd_denies(check, pd_match_destination) || !asks)
		return pd_is_denied(check);
	pd_for_each_instance(check, position)
		if (pd_block_has(check, PD_BLOCK_LEARNS_NAMES) &&
		    pd_match_resolver(check, pd_open_dialogue(sock)))
			pd_enforce_for_task(check);
	return pd_is_denied(check);
}

#endif
