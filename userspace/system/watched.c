// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/watched.h"

#include "userspace/system/clock.h"
#include "userspace/system/files.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define POLL_MS 250

void pd_watched_write(int output, const void *bytes, size_t length)
{
	if (write(output, bytes, length) != (ssize_t)length)
		_exit(EXIT_FAILURE);
}

static _Noreturn void run_child(pd_watched_work *work, void *context, int output)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Once stuck, it must not keep its parent's locks, or a pipe that somebody reads to its end. */
	close_range(0, output - 1, 0);
	close_range(output + 1, UINT_MAX, 0);
	work(context, output);
	_exit(EXIT_SUCCESS);
}

static int64_t processor_time(pid_t child)
{
	struct timespec used = {0};
	clockid_t clock;

	if (!clock_getcpuclockid(child, &clock))
		clock_gettime(clock, &used);
	return used.tv_sec * 1000000000 + used.tv_nsec;
}

/* Polls are counted and not timed, so that a machine that was suspended does not seem to have stalled. */
static int watch(pid_t child, int input, int64_t deadline_ms, struct pd_text *written)
{
	int64_t used = -1;

	for (int idle = 0; idle < PD_STALL_SECONDS * 1000 / POLL_MS && pd_now_ms() < deadline_ms;) {
		int64_t before = used;
		int result;

		poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, POLL_MS);
		result = pd_read_to_end(input, SSIZE_MAX, written);
		if (result != -EAGAIN)
			return result;
		used = processor_time(child);
		idle = used == before ? idle + 1 : 0;
	}
	return -ETIMEDOUT;
}

int pd_run_watched(pd_watched_work *work, void *context, int64_t deadline_ms, struct pd_text *written)
{
	AUTO_CLOSE int input = -1, output = -1;
	int ends[2], status = 0, result;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	input = ends[0];
	output = ends[1];
	/* The child sends no signal when it ends, so it disturbs no caller that waits for its own. */
	child = fcntl(input, F_SETFL, O_NONBLOCK) ?: (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (child < 0)
		return -errno;
	if (!child)
		run_child(work, context, output);
	pd_close(&output);
	result = watch(child, input, deadline_ms, written);
	if (result)
		kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL | (result ? WNOHANG : 0)));
	return result ?: status ? -ECANCELED : 0;
}
