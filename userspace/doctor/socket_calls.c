// SPDX-License-Identifier: GPL-2.0-only
/* Calls for `connect`, `listen`, `accept` and `socket`. The network has only its loopback device. */
#include "userspace/doctor/calls.h"

#include "userspace/system/files.h"

#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <poll.h>
#include <sched.h>
#include <sys/un.h>

/* A SYN, its answer, and one to spare. */
#define HANDSHAKE_TRIPS 3

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){
	        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* A descriptor or -1. With only a family to go by, the kernel makes up an abstract name. */
static int bound_socket(int family, int type)
{
	struct sockaddr_in address = loopback(0);
	AUTO_CLOSE int fd = socket(family, type, 0);

	address.sin_family = family;
	if (bind(fd, (struct sockaddr *)&address, family == AF_UNIX ? sizeof(sa_family_t) : sizeof(address)))
		return -1;
	return pd_take_fd(&fd);
}

static int listener(int family)
{
	AUTO_CLOSE int fd = bound_socket(family, SOCK_STREAM);

	return fd < 0 || listen(fd, 1) ? -1 : pd_take_fd(&fd);
}

/* Connects or sends from one socket to the other's address. */
static int reach(int from, int to, bool by_sending)
{
	struct sockaddr_storage storage;
	struct sockaddr *address = (struct sockaddr *)&storage;
	socklen_t length = sizeof(storage);

	if (from < 0 || to < 0 || getsockname(to, address, &length))
		return -errno;
	return pd_status_of(by_sending ? sendto(from, "", 1, 0, address, length)
	                               : connect(from, address, length));
}

PD_PREPARE(serve_tcp)
{
	return pd_call_keep(decoy, listener(AF_INET));
}

PD_PREPARE(serve_udp)
{
	return pd_call_keep(decoy, bound_socket(AF_INET, SOCK_DGRAM));
}

PD_PREPARE(serve_stream)
{
	return pd_call_keep(decoy, listener(AF_UNIX));
}

PD_PREPARE(serve_datagrams)
{
	return pd_call_keep(decoy, bound_socket(AF_UNIX, SOCK_DGRAM));
}

PD_PREPARE(bind_tcp)
{
	return pd_call_keep(decoy, bound_socket(AF_INET, SOCK_STREAM));
}

PD_PREPARE(make_client)
{
	return pd_call_keep(decoy, socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
}

PD_RUN(connect_tcp)
{
	return reach(socket(AF_INET, SOCK_STREAM, 0), decoy->number, false);
}

PD_RUN(send_udp)
{
	return reach(socket(AF_INET, SOCK_DGRAM, 0), decoy->number, true);
}

PD_RUN(connect_stream)
{
	return reach(socket(AF_UNIX, SOCK_STREAM, 0), decoy->number, false);
}

PD_RUN(send_datagram)
{
	return reach(socket(AF_UNIX, SOCK_DGRAM, 0), decoy->number, true);
}

PD_RUN(bind_udp)
{
	return pd_status_of(bound_socket(AF_INET, SOCK_DGRAM));
}

PD_RUN(start_listening)
{
	return pd_status_of(listen(decoy->number, 1));
}

/*
 * A denied SYN is only dropped, and waiting for an answer would depend on speed. But one CPU handles its
 * loopback packets in order, so a datagram's arrival shows that those before it have been handled.
 */
PD_RUN(be_connected_to)
{
	AUTO_CLOSE int server = listener(AF_INET), marker = bound_socket(AF_INET, SOCK_DGRAM);
	cpu_set_t here;
	int result;
	char byte;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	result = pd_status_of(sched_setaffinity(0, sizeof(here), &here))
	                 ?: reach(decoy->number, server, false);
	if (result != -EINPROGRESS)
		return result ? -EIO : 0;
	for (int i = 0; i < HANDSHAKE_TRIPS; i++) {
		if (reach(marker, marker, true) || read(marker, &byte, 1) < 0)
			return -EIO;
	}
	return poll(&(struct pollfd){.fd = decoy->number, .events = POLLOUT}, 1, 0) ? 0 : -EACCES;
}

/* A boundary with `accept` rules may use only a listener of its own. */
PD_RUN(accept_client)
{
	AUTO_CLOSE int server = pd_call_is_denied(decoy) ? dup(decoy->number) : listener(AF_INET);

	return reach(socket(AF_INET, SOCK_STREAM, 0), server, false)
	               ? -EIO
	               : pd_status_of(accept(server, NULL, NULL));
}

PD_RUN(create_netlink)
{
	return pd_status_of(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
}

PD_RUN(set_ip_options)
{
	const char options[] = {IPOPT_NOP, IPOPT_NOP, IPOPT_NOP, IPOPT_NOP};

	return pd_status_of(setsockopt(decoy->number, SOL_IP, IP_OPTIONS, options, sizeof(options)));
}

const struct pd_doctor_call pd_socket_calls[] = {
        {PD_CONNECT, "pd_socket_connect", "connect by TCP", .prepare = serve_tcp, .run = connect_tcp},
        {PD_CONNECT, "pd_socket_sendmsg", "send by UDP", .prepare = serve_udp, .run = send_udp},
        {PD_CONNECT, "pd_unix_stream_connect", "connect to a unix socket", .prepare = serve_stream,
         .run = connect_stream},
        {PD_CONNECT, "pd_unix_may_send", "send to a unix socket", .prepare = serve_datagrams,
         .run = send_datagram},
        {PD_LISTEN, "pd_socket_bind", "bind a socket", .run = bind_udp},
        {PD_LISTEN, "pd_socket_listen", "listen on a bound socket", .prepare = bind_tcp,
         .run = start_listening},
        {PD_ACCEPT, "optional_ingress", "be connected to from outside", .prepare = make_client,
         .run = be_connected_to},
        {PD_ACCEPT, "optional_accept", "accept on an outsider's listener", .prepare = serve_tcp,
         .run = accept_client},
        {PD_SOCKET, "pd_socket_create", "create a netlink socket", .run = create_netlink},
        {PD_SOCKET, "pd_socket_setsockopt", "set the options that hold a source route", .prepare = serve_udp,
         .run = set_ip_options},
        {0},
};
