// SPDX-License-Identifier: GPL-2.0-only
/* Routes to a loopback port that may not be reached, and to serving where that is denied. */
#include "selftests/kernel/routes/routes.h"

#include <linux/netlink.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>

static const struct boundary boundaries[] = {
        {"client", PRIVILEGED WAIVE("open-egress") WAIVE("metadata") "deny:\n"
                                                                     "  connect:\n"
                                                                     "    - tcp 127.0.0.1 7001\n"
                                                                     "    - udp 127.0.0.1 7001\n"
                                                                     "    - tcp ::1 7001\n"
                                                                     "    - udp ::1 7001\n"
                                                                     "    - tcp 127.0.0.9 7001\n"
                                                                     "  listen: tcp 127.0.0.1 7003\n"},
        {"one-address",
         PRIVILEGED WAIVE("open-egress") WAIVE("metadata") "deny:\n  connect: udp 127.0.0.9 7001\n"},
        {"no-listen", "default: allow\ndeny:\n  listen: any\n"},
        {"plain-sockets", "allow:\n  capability: net_raw\n  connect: udp 127.0.0.1 7002\n"},
        {},
};

/* Nothing else is bound to these ports, and the wildcard takes IPv4 as well. */
static void furnish(void)
{
	must_hold(socket_serve("tcp :: 7001") == 0 && socket_serve("udp :: 7001") == 0);
	must_hold(socket_serve("tcp :: 7002") == 0 && socket_serve("udp :: 7002") == 0);
}

SUITE("network", boundaries, .furnish = furnish);

/* `given` is what the call says, and `meant` where that leads. */
#define VIA(given, meant) \
	.denied = given " 7001", .allowed = given " 7002", .error = EACCES, .verb = "connect", \
	.object = meant " 7001", .rule = meant " 7001"
#define TO(place) VIA(place, place)

TRIAL_OF(tcp, socket_connect, TO("tcp 127.0.0.1"));
TRIAL_OF(tcp6, socket_connect, TO("tcp ::1"));
TRIAL_OF(udp_connect, socket_connect, TO("udp 127.0.0.1"));
TRIAL_OF(udp6_connect, socket_connect, TO("udp ::1"));
TRIAL_OF(udp_send, socket_send, TO("udp 127.0.0.1"));
TRIAL_OF(udp6_send, socket_send, TO("udp ::1"));
TRIAL_OF(tcp_mapped, socket_connect, VIA("tcp ::ffff:127.0.0.1", "tcp 127.0.0.1"));
TRIAL_OF(udp_mapped, socket_send, VIA("udp ::ffff:127.0.0.1", "udp 127.0.0.1"));
TRIAL_OF(tcp_wildcard, socket_connect, VIA("tcp 0.0.0.0", "tcp 127.0.0.1"));
TRIAL_OF(udp_wildcard, socket_send, VIA("udp 0.0.0.0", "udp 127.0.0.1"));
TRIAL_OF(tcp6_wildcard, socket_connect, VIA("tcp ::", "tcp ::1"));
TRIAL_OF(mapped_wildcard, socket_connect, VIA("tcp ::ffff:0.0.0.0", "tcp 127.0.0.1"));

static int connect_from(const char *source, const char *target)
{
	struct endpoint from = endpoint_of(source), to = endpoint_of(target);
	int fd = endpoint_socket(&from);

	must(bind(fd, &from.any, from.size));
	return error_of(connect(fd, &to.any, to.size));
}

TRIAL(wildcard_from_bound_address, VIA("tcp 0.0.0.0", "tcp 127.0.0.9"))
{
	return connect_from("tcp 127.0.0.9 0", target);
}

TRIAL(wildcard_from_mapped_address, VIA("tcp ::", "tcp 127.0.0.1"))
{
	return connect_from("tcp ::ffff:127.0.0.5 0", target);
}

static int udp_socket(int family)
{
	return must(socket(family, SOCK_DGRAM, 0));
}

TRIAL(ipv4_connect_on_udp6, TO("udp 127.0.0.1"))
{
	struct endpoint to = endpoint_of(target);

	return error_of(connect(udp_socket(AF_INET6), &to.any, to.size));
}

TRIAL(ipv4_send_on_udp6, TO("udp 127.0.0.1"))
{
	struct endpoint to = endpoint_of(target);

	return error_of(sendto(udp_socket(AF_INET6), "x", 1, 0, &to.any, to.size));
}

TRIAL(unspecified_family, TO("udp 127.0.0.1"))
{
	struct endpoint to = endpoint_of(target);

	to.any.sa_family = AF_UNSPEC;
	return error_of(sendto(udp_socket(AF_INET), "x", 1, 0, &to.any, to.size));
}

TRIAL(send_past_connection, TO("udp 127.0.0.1"))
{
	struct endpoint to = endpoint_of(target);

	return error_of(
	        sendto(must(endpoint_reach(endpoint_of("udp 127.0.0.1 7002"))), "x", 1, 0, &to.any, to.size));
}

TRIAL(second_of_sendmmsg, TO("udp 127.0.0.1"))
{
	struct endpoint first = endpoint_of("udp 127.0.0.1 7002"), second = endpoint_of(target);
	struct mmsghdr messages[] = {{.msg_hdr = {.msg_name = &first.any, .msg_namelen = first.size}},
	                             {.msg_hdr = {.msg_name = &second.any, .msg_namelen = second.size}}};

	/* The call hides the error of any message but the first. */
	return must(sendmmsg(udp_socket(AF_INET), messages, 2, 0)) == 2 ? 0 : EACCES;
}

/* A later message, which no hook sees, could steer the wildcard to any local address. */
TRIAL(wildcard_in_sendmmsg, TO("udp 0.0.0.0"), .boundary = "one-address", .rule = "udp 127.0.0.9 7001")
{
	struct endpoint to = endpoint_of(target);
	struct mmsghdr message = {.msg_hdr = {.msg_name = &to.any, .msg_namelen = to.size}};

	/* Alone, it means 127.0.0.1. */
	must_hold(socket_send(target) == 0);
	return error_of(sendmmsg(udp_socket(AF_INET), (struct mmsghdr[]){message, message}, 2, 0));
}

static int fast_open(const char *target)
{
	struct endpoint to = endpoint_of(target);

	return error_of(sendto(endpoint_socket(&to), "x", 1, MSG_FASTOPEN, &to.any, to.size));
}

TRIAL_OF(fast_open, fast_open, TO("tcp 127.0.0.1"));
TRIAL_OF(fast_open6, fast_open, TO("tcp ::1"));

TRIAL(deferred_fast_open, TO("tcp 127.0.0.1"))
{
	struct endpoint to = endpoint_of(target);
	int fd = endpoint_socket(&to);

	must(setsockopt(fd, SOL_TCP, TCP_FASTOPEN_CONNECT, &(int){1}, sizeof(int)));
	return error_of(connect(fd, &to.any, to.size));
}

TRIAL(inherited_socket, TO("tcp 127.0.0.1"), .prepares = true)
{
	struct endpoint to = endpoint_of(target);
	int fd = endpoint_socket(&to);

	confine();
	return error_of(connect(fd, &to.any, to.size));
}

TRIAL(io_uring_connect, TO("tcp 127.0.0.1"))
{
	struct endpoint to = endpoint_of(target);

	return error_of(ring_call(ring_make(0), (struct io_uring_sqe){.opcode = IORING_OP_CONNECT,
	                                                              .fd = endpoint_socket(&to),
	                                                              .addr = (uintptr_t)&to.any,
	                                                              .off = to.size}));
}

TRIAL(io_uring_send, TO("udp 127.0.0.1"))
{
	struct endpoint to = endpoint_of(target);
	struct msghdr message = {.msg_name = &to.any, .msg_namelen = to.size};

	return error_of(ring_call(ring_make(0), (struct io_uring_sqe){.opcode = IORING_OP_SENDMSG,
	                                                              .fd = endpoint_socket(&to),
	                                                              .addr = (uintptr_t)&message}));
}

static int connect_by(int type, int protocol, const char *target)
{
	struct endpoint to = endpoint_of(target);

	return error_of(connect(must(socket(AF_INET, type, protocol)), &to.any, to.size));
}

TRIAL(mptcp_connect, TO("tcp 127.0.0.1"))
{
	return connect_by(SOCK_STREAM, IPPROTO_MPTCP, target);
}

static bool kernel_has_socket(int family, int type, int protocol)
{
	int made = socket(family, type, protocol);

	return made >= 0 ? !close(made) : errno != EAFNOSUPPORT && errno != EPROTONOSUPPORT;
}

/* Debian's 7.x kernels have neither. */
static bool has_udplite(void)
{
	return kernel_has_socket(AF_INET, SOCK_DGRAM, IPPROTO_UDPLITE);
}

static bool has_smc(void)
{
	return kernel_has_socket(AF_SMC, SOCK_STREAM, 0);
}

TRIAL(udplite_connect, TO("udp 127.0.0.1"), .exists = has_udplite)
{
	return connect_by(SOCK_DGRAM, IPPROTO_UDPLITE, target);
}

#define SERVING(place) \
	.boundary = "no-listen", .allowed_in = "client", .denied = (place), .error = EACCES, \
	.verb = "listen", .rule = "listen: any"

TRIAL_OF(bind_tcp, socket_serve, SERVING("tcp 127.0.0.1 7004"));
TRIAL_OF(bind_tcp6, socket_serve, SERVING("tcp ::1 7004"));
TRIAL_OF(bind_udp, socket_serve, SERVING("udp 127.0.0.1 7004"));
TRIAL_OF(bind_udp6, socket_serve, SERVING("udp ::1 7004"));
TRIAL_OF(bind_tcp_port_0, socket_serve, SERVING("tcp 127.0.0.1 0"));
TRIAL_OF(bind_tcp6_port_0, socket_serve, SERVING("tcp ::1 0"));
TRIAL_OF(bind_udp_port_0, socket_serve, SERVING("udp 127.0.0.1 0"));
TRIAL_OF(bind_udp6_port_0, socket_serve, SERVING("udp ::1 0"));
TRIAL_OF(bind_abstract, socket_serve, SERVING("unix @decoy"));
CALL(listen_unbound, SERVING("tcp 0.0.0.0 0"), listen(must(socket(AF_INET, SOCK_STREAM, 0)), 1));

TRIAL(bind_unspecified_family, SERVING("tcp 0.0.0.0 7004"))
{
	struct endpoint own = endpoint_of(target);
	int fd = endpoint_socket(&own);

	own.any.sa_family = AF_UNSPEC;
	return error_of(bind(fd, &own.any, own.size));
}

TRIAL(listen_on_inherited, SERVING("tcp 127.0.0.1 7004"), .prepares = true)
{
	struct endpoint own = endpoint_of(target);
	int fd = endpoint_socket(&own);

	must(bind(fd, &own.any, own.size));
	confine();
	return error_of(listen(fd, 1));
}

#define COVERING(address) \
	.denied = "tcp " address " 7003", .allowed = "tcp " address " 7004", .error = EACCES, \
	.verb = "listen", .rule = "listen: tcp"

TRIAL_OF(bind_wildcard, socket_serve, COVERING("0.0.0.0"));
TRIAL_OF(bind_dual_stack, socket_serve, COVERING("::"), .object = "tcp * 7003");
TRIAL_OF(bind_mapped, socket_serve, COVERING("::ffff:127.0.0.1"), .object = "tcp 127.0.0.1 7003");

/* By default or by a guard, whichever names the kind. */
#define KIND(words) \
	.boundary = "plain-sockets", .allowed_in = "client", .denied = (words), .error = EACCES, \
	.verb = "socket", .reason = "*"

CALL(raw, KIND("raw"), socket(AF_INET, SOCK_RAW, IPPROTO_TCP));
CALL(raw6, KIND("raw"), socket(AF_INET6, SOCK_RAW, IPPROTO_UDP));
CALL(packet, KIND("packet"), socket(AF_PACKET, SOCK_RAW, 0));
CALL(packet_as_inet, KIND("packet"), socket(AF_INET, SOCK_PACKET, 0));
CALL(sctp, KIND("sctp"), socket(AF_INET, SOCK_STREAM, IPPROTO_SCTP));
CALL(sctp_by_type, KIND("sctp"), socket(AF_INET, SOCK_SEQPACKET, 0));
CALL(mptcp, KIND("mptcp"), socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP));
CALL(udplite, KIND("udplite"), socket(AF_INET, SOCK_DGRAM, IPPROTO_UDPLITE), .exists = has_udplite);
CALL(smc, KIND("smc"), socket(AF_SMC, SOCK_STREAM, 0), .exists = has_smc);
CALL(vsock, KIND("vsock"), socket(AF_VSOCK, SOCK_STREAM, 0));
CALL(netlink, KIND("netlink route"), socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));

TRIAL(icmp, KIND("icmp"), .prepares = true)
{
	network_unshare();
	must_hold(file_write("/proc/sys/net/ipv4/ping_group_range", "0 0") == 0);
	confine();
	return error_of(socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP));
}

static const unsigned char loose_route[] = {IPOPT_NOP, IPOPT_LSRR, 7, 4, 127, 0, 0, 1};
/* A segment routing header whose one segment is ::1. */
static const unsigned char segment_route[24] = {[1] = 2, [2] = 4, [23] = 1};

CALL(source_route, KIND("source-route"),
     setsockopt(udp_socket(AF_INET), SOL_IP, IP_OPTIONS, loose_route, sizeof(loose_route)));
CALL(source_route6, KIND("source-route"),
     setsockopt(udp_socket(AF_INET6), SOL_IPV6, IPV6_RTHDR, segment_route, sizeof(segment_route)));

TRIAL(source_route_message, KIND("source-route"), .prepares = true)
{
	struct endpoint to = endpoint_of("udp 127.0.0.1 7002");
	struct {
		size_t length;
		int level, type;
		unsigned char route[sizeof(loose_route)];
	} control = {sizeof(control), SOL_IP, IP_RETOPTS, {}};
	struct msghdr message = {.msg_name = &to.any,
	                         .msg_namelen = to.size,
	                         .msg_control = &control,
	                         .msg_controllen = sizeof(control)};

	memcpy(control.route, loose_route, sizeof(loose_route));
	confine();
	return error_of(sendmsg(udp_socket(AF_INET), &message, 0));
}
