// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/program.h"

#include "userspace/output/output.h"

#include <signal.h>
#include <unistd.h>

void pd_signals_reset(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

pid_t pd_program_start(const char *const *arguments, int input, int output, char *variable)
{
	pid_t child = fork();

	if (child)
		return child < 0 ? -errno : child;
	pd_signals_reset();
	/* The caller's directory is the job's to write, so nothing that root runs may be found there. */
	if (!chdir("/") && !setpgid(0, 0) && dup2(input, STDIN_FILENO) >= 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && !(variable && putenv(variable)))
		execvp(arguments[0], (char *const *)arguments);
	pd_print_errno(errno, "cannot run %s", arguments[0]);
	_exit(127);
}
