// SPDX-License-Identifier: GPL-2.0-only
/* Routes to a unix socket that may not be reached, and past `accept` rules. */
#include "selftests/kernel/routes/routes.h"

#include <poll.h>

/* On loopback a connection that is let through is made within the call, so this only has to be short of a
 * retry. */
#define HANDSHAKE_MS 100

static const struct boundary boundaries[] = {
        {"caller", "default: allow\n"
                   "deny:\n"
                   "  connect:\n"
                   "    - unix /decoy/secret/*\n"
                   "    - unix @secret*\n"
                   "    - unix boundary service\n"},
        {"by-name", "allow:\n  connect: unix /open/*\n"},
        {"by-peer", "allow:\n  connect: unix host\n"},
        {"service", "default: allow\n"},
        {"server", "default: allow\nallow:\n  accept:\n    - boundary service\n    - 127.0.0.7\n"},
        {"choosy", "default: allow\ndeny:\n  accept: host 7001\n"},
        {},
};

static void furnish(void)
{
	directory_make(DECOYS "/secret");
	directory_make(DECOYS "/open");
}

SUITE("sockets", boundaries, .furnish = furnish);

#define UNREACHABLE(start, end) \
	.denied = "unix " start "secret" end, .allowed = "unix " start "open" end, .prepares = true, \
	.error = EACCES, .verb = "connect", .rule = start "secret"
#define NAMED UNREACHABLE(DECOYS "/", "/socket")
#define ABSTRACT UNREACHABLE("@", "")

static const char *path_of(const char *words)
{
	return words + strlen("unix ");
}

static struct endpoint served(const char *words, int type)
{
	struct endpoint endpoint = endpoint_of(words);

	endpoint.type = type;
	must(endpoint_serve(endpoint));
	return endpoint;
}

static int connect_as(const char *words, int type)
{
	struct endpoint to = served(words, type);

	confine();
	return error_of(endpoint_reach(to));
}

static int connect_stream(const char *words)
{
	return connect_as(words, SOCK_STREAM);
}

static int send_datagram(const char *words)
{
	served(words, SOCK_DGRAM);
	confine();
	return socket_send(words);
}

TRIAL_OF(stream, connect_stream, NAMED);
TRIAL_OF(abstract_stream, connect_stream, ABSTRACT);
TRIAL_OF(datagram, send_datagram, NAMED);
TRIAL_OF(abstract_datagram, send_datagram, ABSTRACT);

TRIAL(seqpacket, NAMED)
{
	return connect_as(target, SOCK_SEQPACKET);
}

TRIAL(datagram_connect, NAMED)
{
	return connect_as(target, SOCK_DGRAM);
}

static int connect_by_alias(const char *words, int (*make_alias)(const char *, const char *))
{
	served(words, SOCK_STREAM);
	must(make_alias(path_of(words), DECOYS "/open/alias"));
	confine();
	return socket_connect("unix " DECOYS "/open/alias");
}

static int bind_alias(const char *path, const char *alias)
{
	mount_bind(path, alias);
	return 0;
}

TRIAL(symbolic_link, NAMED)
{
	return connect_by_alias(target, symlink);
}

TRIAL(hard_link, NAMED)
{
	return connect_by_alias(target, link);
}

TRIAL(bind_mount, NAMED)
{
	return connect_by_alias(target, bind_alias);
}

TRIAL(through_proc, NAMED)
{
	served(target, SOCK_STREAM);
	confine();
	return socket_connect(text_of("unix %s", descriptor_path(path_descriptor(path_of(target)))));
}

TRIAL(from_socket_pair, NAMED)
{
	struct endpoint to = served(target, SOCK_DGRAM);
	int pair[2];

	confine();
	must(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	must(send(pair[0], "x", 1, 0));
	return error_of(sendto(pair[0], "x", 1, 0, &to.any, to.size));
}

TRIAL(by_binder, NAMED, .denied = "boundary service", .allowed = "host", .object = "unix *",
      .rule = "unix boundary")
{
	peer_start(target, socket_serve, "unix " DECOYS "/open/socket");
	confine();
	return socket_connect("unix " DECOYS "/open/socket");
}

static int serve_under_own_root(const char *words)
{
	mounts_unshare();
	root_pivot(DECOYS);
	return socket_serve(words);
}

/* The binder calls its socket by an allowed name, but under a root of its own. */
TRIAL(name_from_other_root, .boundary = "by-name", .allowed_in = "by-peer", .denied = "unix /open/socket",
      .prepares = true, .error = EACCES, .verb = "connect", .object = "unix *", .reason = "default")
{
	peer_start("host", serve_under_own_root, target);
	confine();
	return socket_connect("unix " DECOYS "/open/socket");
}

/* Connects from the address in front of the `>`, once the run's listener is there. */
static int gate[2], answer[2];

static int knock(const char *route)
{
	const char *arrow = strchr(route, '>');
	struct endpoint from = endpoint_of(text_of("tcp %.*s 0", (int)(arrow - route), route));
	struct endpoint to = endpoint_of(text_of("tcp %s", arrow + 1));
	struct pollfd connection = {must(socket(to.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0)), POLLOUT,
	                            0};
	char byte;

	if (must(fork()))
		return 0;
	must(read(gate[0], &byte, 1));
	must(bind(connection.fd, &from.any, from.size));
	must_hold(connect(connection.fd, &to.any, to.size) == 0 || errno == EINPROGRESS);
	must(poll(&connection, 1, HANDSHAKE_MS));
	byte = connection.revents == POLLOUT ? 0 : connection.revents ? ECONNREFUSED : ETIMEDOUT;
	must(write(answer[1], &byte, 1));
	_exit(0);
}

static int be_reached(const char *peer, const char *route)
{
	char result;

	must(pipe(gate));
	must(pipe(answer));
	peer_start(peer, knock, route);
	confine();
	int listener = must(endpoint_serve(endpoint_of(text_of("tcp :: %s", strrchr(route, ' ') + 1))));

	must(write(gate[1], "x", 1));
	must(read(answer[0], &result, 1));
	if (result == 0)
		must(accept(listener, NULL, NULL));
	return result;
}

#define UNWELCOME \
	.boundary = "server", .prepares = true, .error = ETIMEDOUT, .verb = "accept", .object = "* 7001", \
	.reason = "default"

static int reached_by_peer(const char *peer)
{
	return be_reached(peer, "127.0.0.1>127.0.0.1 7001");
}

static int reached_from_host(const char *route)
{
	return be_reached("host", route);
}

TRIAL_OF(accept_host, reached_by_peer, UNWELCOME, .denied = "host", .allowed = "boundary service");
TRIAL_OF(accept_stranger, reached_by_peer, UNWELCOME, .denied = "stranger", .allowed = "self");
TRIAL_OF(accept_address, reached_from_host, UNWELCOME, .denied = "127.0.0.8>127.0.0.1 7001",
         .allowed = "127.0.0.7>127.0.0.1 7001");
TRIAL_OF(accept_port, reached_from_host, UNWELCOME, .boundary = "choosy", .rule = "accept: host",
         .denied = "127.0.0.1>127.0.0.1 7001", .allowed = "127.0.0.1>127.0.0.1 7002");

TRIAL(accept_ipv6, UNWELCOME, .denied = "host", .allowed = "boundary service")
{
	return be_reached(target, "::1>::1 7001");
}

/* The packet filter never sees this listener's clients. */
TRIAL(accept_on_outside_listener, UNWELCOME, .denied = "tcp 127.0.0.1 7001", .allowed_in = "service",
      .error = EACCES, .object = "*", .reason = "outside-listener")
{
	int listener = must(endpoint_serve(endpoint_of(target)));

	must_hold(socket_connect(target) == 0);
	confine();
	return error_of(accept(listener, NULL, NULL));
}
