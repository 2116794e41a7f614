// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/run/init.h"

#include "userspace/run/entry.h"
#include "userspace/run/mounts.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

static int take_streams(const struct pd_job *job)
{
	AUTO_CLOSE int terminal = job->terminal ? open("/dev/pts/0", O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;

	if (setsid() < 0)
		return -errno;
	if (job->terminal &&
	    (terminal < 0 || ioctl(terminal, TIOCSCTTY, 0) || fchown(terminal, job->user.uid, job->user.gid)))
		return -errno;
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (dup2(job->terminal ? terminal : job->streams[fd], fd) < 0)
			return -errno;
	}
	return 0;
}

static pid_t start_command(const struct pd_job *job)
{
	pid_t command = fork();

	if (command < 0)
		return pd_failed(errno, "cannot start the command");
	/* Both do this, so that it holds whichever runs first. */
	setpgid(command, command);
	if (command)
		return command;
	if (job->terminal)
		tcsetpgrp(STDIN_FILENO, getpid());
	pd_job_enter(job);
}

static void reap(pid_t command, int channel)
{
	int status;

	for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
		if (child == command && !WIFSTOPPED(status))
			_exit(pd_job_exit_status(status));
		if (child == command)
			pd_job_tell(channel, PD_JOB_SUSPENDED, 0);
	}
}

static _Noreturn void serve(pid_t command, int channel)
{
	struct pollfd watched[] = {{channel, POLLIN, 0}, {-1, POLLIN, 0}};
	sigset_t children;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	watched[1].fd = signalfd(-1, &children, SFD_NONBLOCK);
	while (watched[1].fd >= 0 && TEMP_FAILURE_RETRY(poll(watched, ARRAY_SIZE(watched), -1)) > 0) {
		struct pd_job_message message;
		struct signalfd_siginfo signal;

		if (read(watched[1].fd, &signal, sizeof(signal)) > 0)
			reap(command, channel);
		if (!watched[0].revents)
			continue;
		if (!pd_job_hear(channel, &message))
			break;
		/* The command may have left its first group. */
		if (message.word != PD_JOB_SIGNAL_GROUP || kill(-command, message.signal))
			kill(command, message.signal);
	}
	_exit(PD_EXIT_RUN_FAILED);
}

static int furnish(const struct pd_job *job)
{
	int result = unshare(CLONE_NEWIPC) ? pd_failed(errno, "cannot make an IPC namespace")
	                                   : pd_job_mounts_enter(job);

	if (!result && (result = take_streams(job)))
		return pd_failed(result, "cannot give the job its input and output");
	return result;
}

void pd_job_init(const struct pd_job *job, int channel)
{
	pid_t command;

	prctl(PR_SET_NAME, "paddock-init");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (furnish(job))
		_exit(PD_EXIT_RUN_FAILED);
	/* First, or the keeper could hear of a limit before it knows that there is a job to account for. */
	pd_job_tell(channel, PD_JOB_STARTED, 0);
	command = start_command(job);
	if (command < 0)
		_exit(PD_EXIT_RUN_FAILED);
	/* Only the job may hold its pipes open, or closing one would tell the other end nothing. */
	close_range(job->terminal ? STDERR_FILENO + 1 : 0, channel - 1, 0);
	close_range(channel + 1, ~0U, 0);
	serve(command, channel);
}
