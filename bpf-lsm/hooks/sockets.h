/* SPDX-License-Identifier: GPL-2.0-only */
/* Making, binding, connecting and sending on sockets. */
#ifndef PADDOCK_HOOKS_SOCKETS_H
#define PADDOCK_HOOKS_SOCKETS_H

#include "bpf-lsm/core/files.h"
#include "bpf-lsm/core/addresses.h"

#define PD_PLAIN_SOCKET (-1)

PD_INLINE int pd_socket_kind(__u32 family, __u32 type, __u32 protocol)
{
	enum pd_inet_socket detail = PD_INET_OTHER;

	if (family == K_AF_UNIX)
		return PD_PLAIN_SOCKET;
	if (!pd_is_internet(family))
		return PD_SOCKET_KIND(family & 0x7fff, family == K_AF_NETLINK ? protocol & 0xffff : 0);
	if ((type == K_SOCK_STREAM && (!protocol || protocol == K_IPPROTO_TCP)) ||
	    (type == K_SOCK_DGRAM && (!protocol || protocol == K_IPPROTO_UDP)))
		return PD_PLAIN_SOCKET;
	if (type == K_SOCK_RAW)
		detail = PD_INET_RAW;
	else if (protocol == K_IPPROTO_ICMP || protocol == K_IPPROTO_ICMPV6)
		detail = PD_INET_ICMP;
	else if (protocol == K_IPPROTO_SCTP || (type == K_SOCK_SEQPACKET && !protocol))
		detail = PD_INET_SCTP;
	else if (protocol == K_IPPROTO_MPTCP)
		detail = PD_INET_MPTCP;
	else if (protocol == K_IPPROTO_UDPLITE)
		detail = PD_INET_UDPLITE;
	return PD_SOCKET_KIND(K_AF_INET, detail);
}

SEC("lsm/socket_create")
int pd_socket_create(const __u64 *context)
{
	int kind = pd_socket_kind(context[0], context[1], context[2]), for_kernel = context[3];
	struct pd_check check;

	if (kind == PD_PLAIN_SOCKET || for_kernel || !pd_begin(&check))
		return 0;
	return pd_result(pd_denies_number(&check, PD_SOCKET, kind), K_EACCES);
}

SEC("lsm/socket_connect")
int pd_socket_connect(const __u64 *context)
{
	const struct sock *sock = ARGUMENT(const struct socket *, 0)->sk;
	struct pd_check check;

	if (!sock || !pd_is_internet(sock->__sk_common.skc_family) || !pd_begin(&check) ||
	    pd_plainly_connects(&check, sock, ARGUMENT(const void *, 1)))
		return 0;
	return pd_result(pd_denies_destination(&check, sock, pd_address(ARGUMENT(const void *, 1)),
	                                       context[2], PD_UNSPECIFIED_IS_NONE, false),
	                 K_EACCES);
}

/* Later messages of a batch skip this hook if their address is the same, whatever steers them. */
SEC("lsm/socket_sendmsg")
int pd_socket_sendmsg(const __u64 *context)
{
	const struct msghdr *message = ARGUMENT(const struct msghdr *, 1);
	__u64 name = pd_address(message->msg_name), controls = message->msg_controllen;
	const struct sock *sock;
	struct pd_check check;
	bool ignores_unspecified;

	if (!name && !controls)
		return 0;
	sock = ARGUMENT(const struct socket *, 0)->sk;
	if (!sock || !pd_is_internet(sock->__sk_common.skc_family) || !pd_begin(&check) ||
	    pd_is_kernel_socket(sock))
		return 0;
	if (controls && pd_carries_route(PEEK(msghdr, pd_address(message), msg_control), controls) &&
	    pd_denies_route(&check))
		return pd_result(true, K_EACCES);
	/* TCP ignores the address, except that Fast Open connects to it. */
	if (!name || (sock->sk_protocol == K_IPPROTO_TCP && sock->sk_type == K_SOCK_STREAM &&
	              !(message->msg_flags & K_MSG_FASTOPEN)))
		return 0;
	ignores_unspecified = sock->__sk_common.skc_family == K_AF_INET6 && sock->sk_type == K_SOCK_DGRAM &&
	                      sock->sk_protocol == K_IPPROTO_UDP;
	return pd_result(pd_denies_destination(&check, sock, name, message->msg_namelen,
	                                       ignores_unspecified ? PD_UNSPECIFIED_IS_NONE
	                                                           : PD_UNSPECIFIED_IS_OWN_FAMILY,
	                                       controls || message->msg_flags & K_MSG_BATCH),
	                 K_EACCES);
}

SEC("lsm/socket_setsockopt")
int pd_socket_setsockopt(const __u64 *context)
{
	const struct sock *sock = ARGUMENT(const struct socket *, 0)->sk;
	struct pd_check check;

	if (!pd_is_route_option(context[1], context[2], false) || !sock ||
	    !pd_is_internet(sock->__sk_common.skc_family) || !pd_begin(&check))
		return 0;
	return pd_result(pd_denies_route(&check), K_EACCES);
}

/* The family and the leading NUL. */
#define PD_ABSTRACT_OFFSET 3

/* Returns false if the sockaddr_un holds a path, or nothing. */
PD_INLINE bool pd_ask_abstract(struct pd_check *check, enum pd_verb verb, __u64 address, int length)
{
	char first = 0;

	if (length < PD_ABSTRACT_OFFSET || pd_copy(&first, 1, address + PD_ABSTRACT_OFFSET - 1) || first)
		return false;
	pd_ask(check, verb, PD_KIND_UNIX_ABSTRACT);
	check->bytes = address + PD_ABSTRACT_OFFSET;
	check->length = length - PD_ABSTRACT_OFFSET;
	return true;
}

PD_INLINE bool pd_ask_bound_abstract(struct pd_check *check, enum pd_verb verb, __u64 sock)
{
	__u64 address = PEEK(unix_sock, sock, addr);

	return pd_ask_abstract(check, verb, address + OFFSET(unix_address, name),
	                       PEEK(unix_address, address, len));
}

PD_INLINE bool pd_has_named_family(const struct sock *sock)
{
	return sock->__sk_common.skc_family == K_AF_UNIX || pd_is_internet(sock->__sk_common.skc_family);
}

/* A socket with a path is judged where its file is made. */
SEC("lsm/socket_bind")
int pd_socket_bind(const __u64 *context)
{
	const struct sock *sock = ARGUMENT(const struct socket *, 0)->sk;
	__u64 address = pd_address(ARGUMENT(const void *, 1));
	struct pd_check check;

	if (!sock || !pd_has_named_family(sock) || !pd_begin(&check))
		return 0;
	if (sock->__sk_common.skc_family == K_AF_UNIX)
		return pd_result(pd_ask_abstract(&check, PD_LISTEN, address, context[2]) &&
		                         pd_denies(&check, pd_judge_abstract),
		                 K_EACCES);
	pd_ask(&check, PD_LISTEN, PD_KIND_INET4);
	return pd_result(pd_read_address(&check, sock, address, context[2], PD_UNSPECIFIED_IS_OWN_FAMILY) &&
	                         pd_denies_key(&check, false),
	                 K_EACCES);
}

PD_INLINE void pd_ask_own_address(struct pd_check *check, enum pd_verb verb, const struct sock *sock,
                                  __u32 port)
{
	__be32 own[4];

	pd_ask(check, verb, PD_KIND_INET4);
	if (sock->__sk_common.skc_family == K_AF_INET) {
		pd_set_address4(check, sock->__sk_common.skc_rcv_saddr, pd_port_key(sock, port));
		return;
	}
	pd_copy(own, sizeof(own), pd_address(sock) + OFFSET(sock, __sk_common.skc_v6_rcv_saddr));
	pd_set_address6(check, own, pd_port_key(sock, port));
}

/* A socket can get here unbound, or bound in a way that passed no hook. */
SEC("lsm/socket_listen")
int pd_socket_listen(const __u64 *context)
{
	const struct sock *sock = ARGUMENT(const struct socket *, 0)->sk;
	struct pd_check check;
	bool port_chosen;

	if (!sock || !pd_has_named_family(sock) || !pd_begin(&check))
		return 0;
	if (sock->__sk_common.skc_family == K_AF_UNIX)
		return pd_result(pd_ask_bound_abstract(&check, PD_LISTEN, pd_address(sock)) &&
		                         pd_denies(&check, pd_judge_abstract),
		                 K_EACCES);
	port_chosen = BPF_CORE_READ_BITFIELD(sock, sk_userlocks) & K_SOCK_BINDPORT_LOCK;
	pd_ask_own_address(&check, PD_LISTEN, sock, port_chosen ? sock->__sk_common.skc_num : 0);
	return pd_result(pd_denies_key(&check, false), K_EACCES);
}

/* Whether the listener in `peer` escapes this boundary's `accept` rules, which packets meet by its cgroup. */
PD_FUNCTION int pd_judge_listener(struct pd_check *check)
{
	__u64 id;

	if (!check || !(pd_block_flags(check) & PD_BLOCK_JUDGES_ACCEPT))
		return false;
	id = pd_cgroup_id(check->peer);
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED; position++)
		if (PD_INSTANCE_BLOCK(pd_instance_at(check->peer, id, check->subject.generation, position)) ==
		    PD_INSTANCE_BLOCK(check->subject.instance))
			return false;
	return pd_match_fail(check, PD_BY_OUTSIDE_LISTENER);
}

SEC("lsm/socket_accept")
int pd_socket_accept(const __u64 *context)
{
	const struct sock *sock = ARGUMENT(const struct socket *, 0)->sk;
	struct pd_check check;

	if (!sock || !pd_is_internet(sock->__sk_common.skc_family) || !pd_begin(&check))
		return 0;
	check.peer = pd_address(sock->sk_cgrp_data.cgroup);
	if (check.peer == check.subject.cgroup)
		return 0;
	pd_ask_own_address(&check, PD_ACCEPT, sock, sock->__sk_common.skc_num);
	return pd_result(pd_denies(&check, pd_judge_listener), K_EACCES);
}

PD_INLINE int pd_judge_unix_peer(struct pd_check *check)
{
	if (check->kind == PD_KIND_UNIX_ABSTRACT)
		pd_judge_abstract(check);
	else
		pd_judge_file(check);
	pd_add_peer_cgroup(check, 0);
	return true;
}

PD_INLINE int pd_check_unix(const struct sock *own, const struct sock *other)
{
	__u64 sock = pd_address(other), dentry;
	struct pd_check check;

	if (!pd_begin(&check) || !PEEK(unix_sock, sock, addr))
		return 0;
	/* A pair has no names, unless the kernel gave it some to pass credentials. */
	if (PEEK(unix_sock, sock, peer) == (__u64)own && PEEK(unix_sock, pd_address(own), peer) == sock)
		return 0;
	dentry = PEEK(unix_sock, sock, path.dentry);
	if (dentry) {
		pd_ask_file(&check, PD_CONNECT, PEEK(unix_sock, sock, path.mnt), dentry);
		if (pd_owns(check.mount, PEEK(inode, PEEK(dentry, dentry, d_inode), i_uid.val)))
			check.conditions = PD_IF_OWNED;
	} else if (!pd_ask_bound_abstract(&check, PD_CONNECT, sock)) {
		/* It has a path but is being closed, and the kernel will refuse. */
		return 0;
	}
	check.peer = pd_socket_cgroup(sock);
	return pd_result(pd_denies(&check, pd_judge_unix_peer), K_EACCES);
}

SEC("lsm/unix_stream_connect")
int pd_unix_stream_connect(const __u64 *context)
{
	return pd_check_unix(ARGUMENT(const struct sock *, 0), ARGUMENT(const struct sock *, 1));
}

SEC("lsm/unix_may_send")
int pd_unix_may_send(const __u64 *context)
{
	return pd_check_unix(ARGUMENT(const struct socket *, 0)->sk, ARGUMENT(const struct socket *, 1)->sk);
}

#endif
