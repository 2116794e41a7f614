// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: watcher CGROUP ALLOWED DENIED...
 * Tasks in CGROUP keep opening the files and setting their times, beside one outside it that may do all that.
 * Prints `ready` once each has been round, and when its input ends, the counts as JSON.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TASKS 4

struct tally {
	volatile unsigned long checks, wrongly_allowed, wrongly_denied;
	volatile unsigned long times_denied; /* of those wrongly denied */
	volatile bool started, stop;
};

static void record(struct tally *tally, int result, bool allowed)
{
	if (result >= 0)
		tally->wrongly_allowed += !allowed;
	else
		tally->wrongly_denied += allowed || errno != EACCES;
	tally->checks++;
}

static _Noreturn void watch(struct tally *tally, int procs, char **files)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || setpriority(PRIO_PROCESS, 0, 15) ||
	    (procs >= 0 && write(procs, "0", 1) != 1))
		err(1, "setting up a task");
	while (!tally->stop) {
		for (char **file = files; *file; file++) {
			bool allowed = procs < 0 || file == files;
			int fd = open(*file, O_RDONLY);

			record(tally, fd, allowed);
			if (fd >= 0)
				close(fd);
			int changed = utimensat(AT_FDCWD, *file, NULL, 0);

			record(tally, changed, allowed);
			tally->times_denied += allowed && changed < 0;
		}
		tally->started = true;
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	struct tally *tallies = mmap(NULL, TASKS * sizeof(*tallies), PROT_READ | PROT_WRITE,
	                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct tally inside = {0};
	int procs, status;

	if (argc < 4)
		errx(2, "usage: watcher CGROUP ALLOWED DENIED...");
	procs = openat(open(argv[1], O_PATH), "cgroup.procs", O_WRONLY);
	if (procs < 0 || tallies == MAP_FAILED)
		err(1, "%s", argv[1]);
	for (int i = 0; i < TASKS; i++) {
		pid_t child = fork();

		if (!child)
			watch(&tallies[i], i ? procs : -1, argv + 2);
		while (!tallies[i].started) {
			if (child < 0 || waitpid(child, NULL, WNOHANG))
				errx(1, "a task did not start");
			usleep(1000);
		}
	}
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	for (int i = 0; i < TASKS; i++)
		tallies[i].stop = true;
	for (int i = 0; i < TASKS; i++) {
		if (wait(&status) < 0 || status)
			errx(1, "a task died");
	}
	for (int i = 1; i < TASKS; i++) {
		inside.checks += tallies[i].checks;
		inside.wrongly_allowed += tallies[i].wrongly_allowed;
		inside.wrongly_denied += tallies[i].wrongly_denied;
		inside.times_denied += tallies[i].times_denied;
	}
	printf("{\"checks\": %lu, \"wrongly_allowed\": %lu, \"wrongly_denied\": %lu, \"times_denied\": %lu, "
	       "\"outside_checks\": %lu, \"outside_denied\": %lu}\n",
	       inside.checks, inside.wrongly_allowed, inside.wrongly_denied, inside.times_denied,
	       tallies[0].checks, tallies[0].wrongly_denied);
	return 0;
}
