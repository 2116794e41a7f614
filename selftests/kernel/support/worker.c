// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/kernel/support/worker.h"

#include <sys/socket.h>

struct request {
	action_fn *action;
	char target[256];
};

/* The caller's end, then the worker's. */
static int channel[2];

static int serve(const char *unused)
{
	struct request request;

	close(channel[0]);
	cpu_pin(0);
	while (read(channel[1], &request, sizeof(request)) == sizeof(request)) {
		int result = request.action(request.target);

		must(write(channel[1], &result, sizeof(result)));
	}
	return 0;
}

static int do_nothing(const char *unused)
{
	return 0;
}

struct worker worker_start(const char *cgroup)
{
	must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel));
	struct worker worker = {child_start(cgroup, serve, NULL), channel[0]};

	close(channel[1]);
	/* It answers only once it is in its cgroup. */
	worker_do(worker, do_nothing, "");
	return worker;
}

int worker_do(struct worker worker, action_fn *action, const char *target)
{
	struct request request = {.action = action};
	int result;

	must_hold(snprintf(request.target, sizeof(request.target), "%s", target) <
	          (int)sizeof(request.target));
	must(write(worker.channel, &request, sizeof(request)));
	must_hold(read(worker.channel, &result, sizeof(result)) == sizeof(result));
	return result;
}

void worker_stop(struct worker worker)
{
	must(shutdown(worker.channel, SHUT_RDWR));
	close(worker.channel);
	must_hold(child_wait(worker.pid) == 0);
}
