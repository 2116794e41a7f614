/* SPDX-License-Identifier: GPL-2.0-only */
/* Sockets named in the policy language's words: "tcp 127.0.0.1 7001", "udp ::1 0", "unix /a", "unix @a". */
#ifndef SELFTESTS_SOCKETS_H
#define SELFTESTS_SOCKETS_H

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "selftests/kernel/support/guest.h"

struct endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
	};
	socklen_t size;
	int type;
};

struct endpoint endpoint_of(const char *words);
int endpoint_socket(const struct endpoint *endpoint);
/* Both return the socket, or -1 with errno. The first also listens, unless it is for datagrams. */
int endpoint_serve(struct endpoint endpoint);
int endpoint_reach(struct endpoint endpoint);

/* As actions. */
int socket_serve(const char *words);
int socket_connect(const char *words);
int socket_send(const char *words);

/* Gives the caller a network of its own: only loopback, which also answers to OWN_ADDRESS. */
#define OWN_ADDRESS "192.0.2.1"
void network_unshare(void);

#endif
