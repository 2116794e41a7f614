// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: churn PARENT COUNT ALLOWED DENIED
 * Makes and removes COUNT cgroups below PARENT: `in-N`, which the policy must select, and every fourth time
 * `out-N`, which it must not. A task starts in each, and its first act is to open DENIED. Prints JSON.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool judged_rightly(int cgroup, bool selected, const char *allowed, const char *denied)
{
	struct clone_args arguments = {.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = cgroup};
	pid_t child = syscall(SYS_clone3, &arguments, sizeof(arguments));
	int status;

	if (!child) {
		int error = open(denied, O_RDONLY) < 0 ? errno : 0;

		_exit(error != (selected ? EACCES : 0) || open(allowed, O_RDONLY) < 0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "starting a task");
	return !status;
}

int main(int argc, char **argv)
{
	long count, selected_count = 0, wrong = 0;

	if (argc != 5)
		errx(2, "usage: churn PARENT COUNT ALLOWED DENIED");
	count = strtol(argv[2], NULL, 10);
	if (chdir(argv[1]))
		err(1, "%s", argv[1]);
	for (long i = 0; i < count; i++) {
		bool selected = i % 4 != 3;
		char name[32];
		int cgroup;

		snprintf(name, sizeof(name), "%s-%ld", selected ? "in" : "out", i);
		cgroup = mkdir(name, 0755) ? -1 : open(name, O_RDONLY | O_DIRECTORY);
		if (cgroup < 0)
			err(1, "making %s", name);
		selected_count += selected;
		wrong += !judged_rightly(cgroup, selected, argv[3], argv[4]);
		close(cgroup);
		if (rmdir(name))
			err(1, "removing %s", name);
	}
	printf("{\"cgroups\": %ld, \"selected\": %ld, \"wrong\": %ld}\n", count, selected_count, wrong);
	return 0;
}
