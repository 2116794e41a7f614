// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/tasks.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/pidfd.h>

#define MAX_LIST_SIZE (64U << 20)

static void list_below(int parent, const char *name, struct pd_pids *pids)
{
	AUTO_CLOSE int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_FREE char *text = NULL;

	if (directory < 0 || pd_file_read(directory, "cgroup.procs", MAX_LIST_SIZE, &text))
		return;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		pid_t pid = (pid_t)strtol(line, NULL, 10);

		if (pid > 0)
			vec_push(pids, pid);
	}
	pd_directory_list(directory, ".", &names);
	vec_each(child, &names)
		list_below(directory, *child, pids);
}

void pd_tasks_list(const char *cgroup, struct pd_pids *pids)
{
	AUTO_CLOSE int directory = pd_cgroup_open(cgroup);

	if (directory >= 0)
		list_below(directory, ".", pids);
}

/* NULL if the socket has no such end. */
static char *address_words(int fd, bool peer)
{
	struct sockaddr_storage storage = {0};
	struct sockaddr *address = (struct sockaddr *)&storage;
	socklen_t length = sizeof(storage);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if ((peer ? getpeername(fd, address, &length) : getsockname(fd, address, &length)) ||
	    (storage.ss_family != AF_INET && storage.ss_family != AF_INET6) ||
	    getnameinfo(address, length, host, sizeof(host), port, sizeof(port),
	                NI_NUMERICHOST | NI_NUMERICSERV))
		return NULL;
	return pd_format(storage.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

/* Dropping packets is not enough: the kernel would deliver what is queued once the quarantine is lifted. */
static void disconnect(int fd, struct pd_strings *connections)
{
	AUTO_FREE char *local = address_words(fd, false), *peer = address_words(fd, true);
	const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
	int protocol = 0;
	socklen_t length = sizeof(protocol);

	if (local && peer && !getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &length) &&
	    protocol == IPPROTO_TCP && !connect(fd, &nowhere, sizeof(nowhere)))
		vec_push(connections, pd_format("%s %s", local, peer));
}

static void disconnect_process(const char *cgroup, pid_t pid, struct pd_strings *connections)
{
	AUTO_FREE char *descriptors = pd_format("/proc/%d/fd", pid), *place = NULL;
	AUTO_CLOSE int process = pidfd_open(pid, 0);
	AUTO_STRINGS struct pd_strings names = {0};

	/* The number may have passed to an outsider since it was listed. */
	if (process < 0 || pd_cgroup_path_of_process(pid, &place) || !pd_path_below(place, cgroup))
		return;
	pd_directory_list(AT_FDCWD, descriptors, &names);
	vec_each(name, &names) {
		AUTO_FREE char *link = pd_format("%s/%s", descriptors, *name);
		AUTO_CLOSE int fd = -1;
		char kind[sizeof("socket:")] = {0};

		/* Closing a copy of any other file could wait for a frozen FUSE server. */
		if (readlink(link, kind, sizeof(kind) - 1) < 0 || strcmp(kind, "socket:") != 0)
			continue;
		fd = pidfd_getfd(process, (int)strtol(*name, NULL, 10), 0);
		if (fd >= 0)
			disconnect(fd, connections);
	}
}

void pd_tasks_disconnect(const char *cgroup, struct pd_strings *connections)
{
	struct pd_pids pids = {0};

	pd_tasks_list(cgroup, &pids);
	vec_each(pid, &pids)
		disconnect_process(cgroup, *pid, connections);
	vec_free(&pids);
}
