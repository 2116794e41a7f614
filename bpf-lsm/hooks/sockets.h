/* SPDX-License-Identifier: GPL-2.0-only */
/* Making, binding, connecting and sending on sockets. */
#ifndef PADDOCK_HOOKS_SOCKETS_H
#define PADDOCK_HOOKS_SOCKETS_H

#include "bpf-lsm/core/clients.h"
#include "bpf-lsm/core/destinations.h"
#include "bpf-lsm/core/source_routes.h"
#include "bpf-lsm/core/unix_sockets.h"

#define PD_PLAIN_SOCKET (-1)

/* A PD_SOCKET_KIND(), or PD_PLAIN_SOCKET for TCP, UDP and unix sockets, which anyone may make. */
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
int BPF_PROG(pd_socket_create, int family, int type, int protocol, int for_kernel)
{
	int kind = pd_socket_kind(family, type, protocol);
	struct pd_check check;

	if (kind == PD_PLAIN_SOCKET || for_kernel || !pd_check_begin(&check))
		return 0;
	return pd_hook_result(pd_denies_number(&check, PD_SOCKET, kind), K_EACCES);
}

/* Unix sockets are checked further down, once the kernel has found the other end. */
SEC("lsm/socket_connect")
int BPF_PROG(pd_socket_connect, const struct socket *socket, const struct sockaddr *address, int length)
{
	const struct sock *sock = socket->sk;
	struct pd_check check;

	if (!pd_is_internet_socket(sock) || !pd_check_begin_fast(&check) ||
	    pd_connect_fast_path(&check, sock, address))
		return 0;
	return pd_hook_result(pd_denies_destination(&check, sock, pd_address(address), length,
	                                            PD_UNSPECIFIED_IS_NONE, false),
	                      K_EACCES);
}

/* Only UDP over IPv6 takes AF_UNSPEC to mean the connected address. */
PD_INLINE enum pd_unspecified pd_unspecified_in_message(const struct sock *sock)
{
	if (sock->__sk_common.skc_family == K_AF_INET6 && sock->sk_type == K_SOCK_DGRAM &&
	    sock->sk_protocol == K_IPPROTO_UDP)
		return PD_UNSPECIFIED_IS_NONE;
	return PD_UNSPECIFIED_IS_OWN_FAMILY;
}

/* Every send. Only one that names an address or carries control messages needs a check. */
SEC("lsm/socket_sendmsg")
int BPF_PROG(pd_socket_sendmsg, const struct socket *socket, const struct msghdr *message)
{
	__u64 name = pd_address(message->msg_name), controls = message->msg_controllen;
	const struct sock *sock;
	struct pd_check check;
	bool steered;

	if (!name && !controls)
		return 0;
	sock = socket->sk;
	if (!pd_is_internet_socket(sock) || !pd_check_begin_fast(&check) || pd_is_kernel_socket(sock))
		return 0;
	if (controls && pd_carries_route(PEEK(msghdr, pd_address(message), msg_control), controls) &&
	    pd_denies_route(&check))
		return pd_hook_result(true, K_EACCES);
	/* TCP ignores the address, except that Fast Open connects to it. */
	if (!name || (sock->sk_protocol == K_IPPROTO_TCP && sock->sk_type == K_SOCK_STREAM &&
	              !(message->msg_flags & K_MSG_FASTOPEN)))
		return 0;
	/* Later messages of a batch skip this hook if their address is the same, whatever steers them. */
	steered = controls || message->msg_flags & K_MSG_BATCH;
	return pd_hook_result(pd_denies_destination(&check, sock, name, message->msg_namelen,
	                                            pd_unspecified_in_message(sock), steered),
	                      K_EACCES);
}

SEC("lsm/socket_setsockopt")
int BPF_PROG(pd_socket_setsockopt, const struct socket *socket, int level, int option)
{
	struct pd_check check;

	if (!pd_is_route_option(level, option, false) || !pd_is_internet_socket(socket->sk) ||
	    !pd_check_begin(&check))
		return 0;
	return pd_hook_result(pd_denies_route(&check), K_EACCES);
}

PD_INLINE bool pd_has_named_family(const struct sock *sock)
{
	return sock->__sk_common.skc_family == K_AF_UNIX || pd_is_internet(sock->__sk_common.skc_family);
}

/* A socket with a path is checked in path_mknod, where its file is made. */
SEC("lsm/socket_bind")
int BPF_PROG(pd_socket_bind, const struct socket *socket, const struct sockaddr *address, int length)
{
	const struct sock *sock = socket->sk;
	struct pd_check check;

	if (!sock || !pd_has_named_family(sock) || !pd_check_begin(&check))
		return 0;
	if (sock->__sk_common.skc_family == K_AF_UNIX)
		return pd_hook_result(pd_set_abstract(&check, PD_LISTEN, pd_address(address), length) &&
		                              pd_denies(&check, pd_match_abstract),
		                      K_EACCES);
	pd_set_verb(&check, PD_LISTEN, PD_KIND_INET4);
	return pd_hook_result(
	        pd_read_address(&check, sock, pd_address(address), length, PD_UNSPECIFIED_IS_OWN_FAMILY) &&
	                pd_denies_key(&check, PD_FULL_PATH),
	        K_EACCES);
}

/* A socket can get here unbound, or bound in a way that passed no hook. */
SEC("lsm/socket_listen")
int BPF_PROG(pd_socket_listen, const struct socket *socket)
{
	const struct sock *sock = socket->sk;
	struct pd_check check;
	bool port_chosen;

	if (!sock || !pd_has_named_family(sock) || !pd_check_begin(&check))
		return 0;
	if (sock->__sk_common.skc_family == K_AF_UNIX)
		return pd_hook_result(pd_set_bound_abstract(&check, PD_LISTEN, pd_address(sock)) &&
		                              pd_denies(&check, pd_match_abstract),
		                      K_EACCES);
	port_chosen = BPF_CORE_READ_BITFIELD(sock, sk_userlocks) & K_SOCK_BINDPORT_LOCK;
	pd_set_own_address(&check, PD_LISTEN, sock, port_chosen ? sock->__sk_common.skc_num : 0);
	return pd_hook_result(pd_denies_key(&check, PD_FULL_PATH), K_EACCES);
}

/*
 * Clients are checked in packets.h. This stops a workload from using a listener that escapes that, and so is
 * attached only while a boundary has `accept` rules.
 */
SEC("lsm/socket_accept")
int BPF_PROG(optional_accept, const struct socket *socket)
{
	const struct sock *sock = socket->sk;
	struct pd_check check;

	if (!pd_is_internet_socket(sock) || !pd_check_begin_fast(&check))
		return 0;
	check.peer = pd_address(sock->sk_cgrp_data.cgroup);
	if (check.peer == check.subject.cgroup)
		return 0;
	pd_set_own_address(&check, PD_ACCEPT, sock, sock->__sk_common.skc_num);
	return pd_hook_result(pd_denies(&check, pd_match_listener), K_EACCES);
}

SEC("lsm/unix_stream_connect")
int BPF_PROG(pd_unix_stream_connect, const struct sock *own, const struct sock *other)
{
	struct pd_check check;

	/* The kernel connects from a crashing task to deliver its core dump. */
	return pd_hook_result(pd_check_begin(&check) && !pd_is_kernel_socket(own) &&
	                              pd_denies_unix_peer(&check, own, other),
	                      K_EACCES);
}

/* Connecting a datagram socket, and each datagram. */
SEC("lsm/unix_may_send")
int BPF_PROG(pd_unix_may_send, const struct socket *own, const struct socket *other)
{
	struct pd_check check;

	return pd_hook_result(pd_check_begin(&check) && pd_denies_unix_peer(&check, own->sk, other->sk),
	                      K_EACCES);
}

#endif
