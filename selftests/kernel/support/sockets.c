// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/kernel/support/sockets.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <stddef.h>
#include <sys/ioctl.h>

static struct endpoint unix_endpoint(const char *name)
{
	struct endpoint endpoint = {.local.sun_family = AF_UNIX, .type = SOCK_STREAM};
	size_t length = strlen(name);

	must_hold(length < sizeof(endpoint.local.sun_path));
	memcpy(endpoint.local.sun_path, name, length + 1);
	if (name[0] == '@')
		endpoint.local.sun_path[0] = '\0';
	endpoint.size = offsetof(struct sockaddr_un, sun_path) + length;
	return endpoint;
}

struct endpoint endpoint_of(const char *words)
{
	struct endpoint endpoint = {.type = words[0] == 't' ? SOCK_STREAM : SOCK_DGRAM};
	const char *first = strchr(words, ' ') + 1, *last = strrchr(words, ' ');

	if (strncmp(words, "unix ", strlen("unix ")) == 0)
		return unix_endpoint(first);
	const char *address = text_of("%.*s", (int)(last - first), first);
	in_port_t port = htons(strtol(last, NULL, 10));

	if (strchr(address, ':')) {
		endpoint.v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
		endpoint.size = sizeof(endpoint.v6);
		must_hold(inet_pton(AF_INET6, address, &endpoint.v6.sin6_addr) == 1);
	} else {
		endpoint.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
		endpoint.size = sizeof(endpoint.v4);
		must_hold(inet_pton(AF_INET, address, &endpoint.v4.sin_addr) == 1);
	}
	return endpoint;
}

int endpoint_socket(const struct endpoint *endpoint)
{
	return must(socket(endpoint->any.sa_family, endpoint->type | SOCK_CLOEXEC, 0));
}

int endpoint_serve(struct endpoint endpoint)
{
	int fd = endpoint_socket(&endpoint), yes = 1;

	must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)));
	if (bind(fd, &endpoint.any, endpoint.size) < 0)
		return -1;
	return endpoint.type != SOCK_DGRAM && listen(fd, 16) < 0 ? -1 : fd;
}

int endpoint_reach(struct endpoint endpoint)
{
	int fd = endpoint_socket(&endpoint);

	return connect(fd, &endpoint.any, endpoint.size) < 0 ? -1 : fd;
}

int socket_serve(const char *words)
{
	return error_of(endpoint_serve(endpoint_of(words)));
}

int socket_connect(const char *words)
{
	return error_of(endpoint_reach(endpoint_of(words)));
}

int socket_send(const char *words)
{
	struct endpoint to = endpoint_of(words);

	to.type = SOCK_DGRAM;
	return error_of(sendto(endpoint_socket(&to), "x", 1, 0, &to.any, to.size));
}

void network_unshare(void)
{
	struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	struct ifreq alias = {.ifr_name = "lo:1", .ifr_addr = endpoint_of("udp " OWN_ADDRESS " 0").any};

	must(unshare(CLONE_NEWNET));
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0));

	must(ioctl(fd, SIOCSIFFLAGS, &up));
	must(ioctl(fd, SIOCSIFADDR, &alias));
	close(fd);
}
