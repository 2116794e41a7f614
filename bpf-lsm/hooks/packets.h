/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * `accept` and quarantine. No LSM hook knows both ends of a connection, so these look at packets, and check
 * them by the cgroup of their socket. They are attached only while a boundary needs them.
 */
#ifndef PADDOCK_HOOKS_PACKETS_H
#define PADDOCK_HOOKS_PACKETS_H

#include "bpf-lsm/core/addresses.h"
#include "bpf-lsm/core/clients.h"
#include "bpf-lsm/core/packets.h"

/* The client's cgroup, if its socket is in this network namespace. `tuple` is as its packets arrive. */
PD_INLINE __u64 pd_find_client(struct __sk_buff *packet, struct bpf_sock_tuple *tuple, __u32 size)
{
	struct bpf_sock *client = bpf_sk_lookup_tcp(packet, tuple, size, BPF_F_CURRENT_NETNS, 0);
	__u64 cgroup;

	if (!client)
		return 0;
	/* With no exact match, the look-up offers whatever listens on the client's port. */
	cgroup = client->state == BPF_TCP_LISTEN ? 0 : pd_packet_cgroup(client);
	bpf_sk_release(client);
	return cgroup;
}

struct pd_tcp_start {
	__be16 source, destination;
	__u8 unread[9];
	__u8 flags;
};

/* Fills in the client's address and cgroup. If the packet cannot be read, they stay unknown. */
PD_FUNCTION int pd_read_client(struct __sk_buff *packet, struct pd_check *check, __u32 port)
{
	struct bpf_sock_tuple tuple = {0};
	struct pd_tcp_start tcp = {0};
	__u8 first = 0;

	if (!check)
		return 0;
	bpf_skb_load_bytes(packet, 0, &first, 1);
	if (first >> 4 == 4) {
		bpf_skb_load_bytes(packet, 12, &tuple.ipv4.daddr, 4);
		bpf_skb_load_bytes(packet, 16, &tuple.ipv4.saddr, 4);
		bpf_skb_load_bytes(packet, (first & 0xf) * 4, &tcp, sizeof(tcp));
		tuple.ipv4.sport = tcp.destination;
		tuple.ipv4.dport = tcp.source;
		pd_set_address4(check, tuple.ipv4.daddr, PD_PORT(PD_TCP, port));
		check->peer = pd_find_client(packet, &tuple, sizeof(tuple.ipv4));
	} else {
		bpf_skb_load_bytes(packet, 8, tuple.ipv6.daddr, 16);
		bpf_skb_load_bytes(packet, 24, tuple.ipv6.saddr, 16);
		bpf_skb_load_bytes(packet, pd_find_transport6(packet, K_IPPROTO_TCP), &tcp, sizeof(tcp));
		tuple.ipv6.sport = tcp.destination;
		tuple.ipv6.dport = tcp.source;
		pd_set_address6(check, tuple.ipv6.daddr, PD_PORT(PD_TCP, port));
		check->peer = pd_find_client(packet, &tuple, sizeof(tuple.ipv6));
	}
	/* A SYN cookie can finish a connection without one, so the rest are checked too, but not recorded. */
	check->flags = PD_CHECK_NO_TASK | (tcp.flags & PD_TCP_SYN ? 0 : PD_CHECK_QUIET);
	return 0;
}

/* Every packet that reaches a socket. */
SEC("cgroup_skb/ingress")
int optional_ingress(struct __sk_buff *packet)
{
	const struct bpf_sock *sock = packet->sk;
	struct pd_check check;
	bool quarantines;

	if (!sock || !(sock = bpf_sk_fullsock((struct bpf_sock *)sock)))
		return PD_PASS;
	quarantines = pd_image_has(PD_BLOCK_QUARANTINE);
	if ((!quarantines && sock->state != BPF_TCP_LISTEN) || !pd_begin_packet(&check, sock))
		return PD_PASS;
	if (quarantines && pd_is_quarantined(&check))
		return PD_DROP;
	if (sock->state != BPF_TCP_LISTEN || sock->protocol != K_IPPROTO_TCP)
		return PD_PASS;
	pd_set_verb(&check, PD_ACCEPT, PD_KIND_INET4);
	pd_read_client(packet, &check, sock->src_port);
	return pd_packet_result(pd_denies_packet(&check, pd_match_client));
}

/* Every packet that leaves one. */
SEC("cgroup_skb/egress")
int optional_egress(struct __sk_buff *packet)
{
	const struct bpf_sock *sock = packet->sk;
	struct pd_check check;

	if (!sock || !(sock = bpf_sk_fullsock((struct bpf_sock *)sock)))
		return PD_PASS;
	return pd_packet_result(pd_begin_packet(&check, sock) && pd_is_quarantined(&check));
}

#endif
