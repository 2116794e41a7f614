// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/lookup_process.h"

#include "userspace/system/clock.h"
#include "userspace/system/files.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define PIECE_SIZE 16384

struct request {
	enum pd_lookup_type type;
	size_t most_entries;
	char path[PATH_MAX];
};

/* An answer is one or more of these. */
struct piece {
	int result;
	bool last;
	char bytes[PIECE_SIZE];
};

static bool send_answer(int socket, int result, const struct pd_text *answer)
{
	struct piece piece = {.result = result};

	for (size_t sent = 0; !piece.last;) {
		size_t length = answer->count - sent < PIECE_SIZE ? answer->count - sent : PIECE_SIZE;

		if (length)
			memcpy(piece.bytes, answer->items + sent, length);
		sent += length;
		piece.last = result || sent == answer->count;
		if (send(socket, &piece, offsetof(struct piece, bytes) + length, MSG_NOSIGNAL) < 0)
			return false;
	}
	return true;
}

/* A child that is stuck must not keep its parent's locks, or the pipe that somebody reads to its end. */
static void close_all_but(unsigned one, unsigned other)
{
	unsigned low = one < other ? one : other, high = one < other ? other : one;

	if (low)
		close_range(0, low - 1, 0);
	if (high > low + 1)
		close_range(low + 1, high - 1, 0);
	close_range(high + 1, UINT_MAX, 0);
}

static _Noreturn void serve(int socket, int root)
{
	struct request request;

	close_all_but(socket, root);
	while (recv(socket, &request, sizeof(request), 0) > 0) {
		const struct pd_lookup lookup = {request.type, request.path, request.most_entries};
		AUTO_TEXT struct pd_text answer = {0};

		if (!send_answer(socket, pd_look_up(root, &lookup, &answer), &answer))
			break;
	}
	_exit(0);
}

/* The child sends no signal when it ends, so it disturbs no caller that waits for children of its own. */
static int start(struct pd_lookup_process *process, int root)
{
	int ends[2];
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (!child)
		serve(ends[1], root);
	pd_close(&ends[1]);
	if (child < 0) {
		pd_close(&ends[0]);
		return -errno;
	}
	*process = (struct pd_lookup_process){child, ends[0]};
	return 0;
}

static void stop(struct pd_lookup_process *process, int wait_options)
{
	/* After a fork, only the real parent may do this. */
	if (process->pid && !waitpid(process->pid, NULL, __WALL | WNOHANG)) {
		kill(process->pid, SIGKILL);
		waitpid(process->pid, NULL, __WALL | wait_options);
	}
	if (process->pid)
		pd_close(&process->socket);
	process->pid = 0;
}

static bool await(int socket, int64_t deadline_ms)
{
	struct pollfd wanted = {.fd = socket, .events = POLLIN};
	int ready;

	do {
		int64_t left = deadline_ms - pd_now_ms();

		ready = poll(&wanted, 1, left > 0 ? (int)left : 0);
	} while (ready < 0 && errno == EINTR);
	return ready > 0;
}

static bool exchange(int socket, const struct pd_lookup *lookup, int64_t deadline_ms, struct pd_text *answer,
                     int *result)
{
	struct request request = {.type = lookup->type, .most_entries = lookup->most_entries};
	size_t size = strlen(lookup->path) + 1;
	struct piece piece;

	memcpy(request.path, lookup->path, size);
	if (send(socket, &request, offsetof(struct request, path) + size, MSG_NOSIGNAL) < 0)
		return false;
	do {
		ssize_t length = await(socket, deadline_ms) ? recv(socket, &piece, sizeof(piece), 0) : -1;

		if (length <= 0)
			return false;
		pd_text_add(answer, piece.bytes, length - offsetof(struct piece, bytes));
	} while (!piece.last);
	*result = piece.result;
	return true;
}

int pd_look_up_until(struct pd_lookup_process *process, int root, const struct pd_lookup *lookup,
                     int64_t deadline_ms, struct pd_text *answer)
{
	int result;

	if (strlen(lookup->path) >= PATH_MAX)
		return -ENAMETOOLONG;
	if (pd_now_ms() >= deadline_ms)
		return -ETIMEDOUT;
	result = process->pid ? 0 : start(process, root);
	if (result || exchange(process->socket, lookup, deadline_ms, answer, &result))
		return result;
	stop(process, WNOHANG);
	return -ETIMEDOUT;
}

void pd_lookup_process_end(struct pd_lookup_process *process)
{
	stop(process, 0);
}
