// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/child.h"

#include "userspace/output/output.h"
#include "userspace/system/files.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#define LONGEST_COMPLAINT 1000

void pd_child_start(struct pd_child *child, int (*work)(const void *context), const void *context)
{
	child->output = memfd_create("output", MFD_CLOEXEC);
	child->messages = memfd_create("messages", MFD_CLOEXEC);
	child->pid = child->output < 0 || child->messages < 0 ? -1 : fork();
	if (!child->pid) {
		int status;

		dup2(child->output, STDOUT_FILENO);
		dup2(child->messages, STDERR_FILENO);
		close_range(STDERR_FILENO + 1, UINT_MAX, 0);
		status = work(context);
		_exit(fflush(NULL) ? PD_EXIT_UNABLE : status);
	}
	child->ended = child->pid < 0 ? -1 : pidfd_open(child->pid, 0);
	/* What is enforced outlasts the agent, and it is started again. */
	if (child->ended < 0)
		pd_fatal("cannot start a process");
}

bool pd_child_has_ended(const struct pd_child *child)
{
	return child->pid && poll(&(struct pollfd){child->ended, POLLIN, 0}, 1, 0) > 0;
}

static void read_back(int *file, size_t limit, struct pd_text *text)
{
	lseek(*file, 0, SEEK_SET);
	pd_read_to_end(*file, limit, text);
	pd_close(file);
}

void pd_child_finish(struct pd_child *child, struct pd_child_result *result)
{
	struct pd_text messages = {0};
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	result->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
	read_back(&child->output, INT_MAX, &result->output);
	read_back(&child->messages, LONGEST_COMPLAINT, &messages);
	if (WIFSIGNALED(status))
		pd_text_printf(&messages, "%s", strsignal(WTERMSIG(status)));
	result->complaint = pd_text_take(&messages);
	for (char *end = result->complaint; (end = strchr(end, '\n'));)
		*end = end[1] ? ' ' : '\0';
	pd_close(&child->ended);
	child->pid = 0;
}

void pd_child_cancel(struct pd_child *child)
{
	AUTO_CHILD_RESULT struct pd_child_result unwanted = {0};

	if (!child->pid)
		return;
	kill(child->pid, SIGKILL);
	pd_child_finish(child, &unwanted);
}

void pd_child_result_free(struct pd_child_result *result)
{
	pd_text_free(&result->output);
	free(result->complaint);
}
