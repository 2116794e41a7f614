// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: attempt STEP OBJECT [STEP OBJECT...]
 * Makes one system call a step and prints `STEP OBJECT: ok`, or the errno's name. Exits 1 if any failed.
 * It is linked statically, so it runs in any container and under a boundary that allows no library.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int enter_cgroup(const char *directory)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	return fd < 0 ? fd : (int)write(fd, "0", 1);
}

static int connect_unix(const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return fd < 0 ? fd : connect(fd, (struct sockaddr *)&address, sizeof(address));
}

/* `words` are the step, its object, and whatever follows. Returns a negative number on failure. */
static int take_step(char **words)
{
	const char *step = words[0], *object = words[1];
	int number = (int)strtol(object, NULL, 10);

	if (!strcmp(step, "enter"))
		return enter_cgroup(object);
	if (!strcmp(step, "read"))
		return open(object, O_RDONLY | O_CLOEXEC);
	if (!strcmp(step, "mkdir"))
		return mkdir(object, 0755);
	if (!strcmp(step, "connect"))
		return connect_unix(object);
	/* Seizing stops nothing, and ends with this process. */
	if (!strcmp(step, "trace"))
		return (int)ptrace(PTRACE_SEIZE, number, NULL, NULL);
	if (!strcmp(step, "signal"))
		return kill(number, 0);
	if (!strcmp(step, "sleep"))
		return (int)sleep(number);
	/* The remaining steps become that program's arguments. */
	if (!strcmp(step, "exec"))
		return execv(object, words + 1);
	fprintf(stderr, "attempt: no step is called %s\n", step);
	exit(2);
}

int main(int argc, char **argv)
{
	int status = 0;

	if (argc < 3 || argc % 2 == 0) {
		fputs("usage: attempt enter|read|mkdir|connect|trace|signal|sleep|exec OBJECT...\n", stderr);
		return 2;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (char **words = argv + 1; *words; words += 2) {
		int failed = take_step(words) < 0;

		printf("%s %s: %s\n", words[0], words[1], failed ? strerrorname_np(errno) : "ok");
		status |= failed;
	}
	return status;
}
