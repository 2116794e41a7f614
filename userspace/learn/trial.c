// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/trial.h"

#include "policy-compiler/policy.h"
#include "userspace/loader/change.h"
#include "userspace/loader/commit.h"
#include "userspace/loader/hooks.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"
#include "userspace/system/tasks.h"

#include <grp.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PREFIX PD_RESERVED_PREFIX "learn-"
#define GRACE_MILLISECONDS 10000

struct stage {
	const char *name;
	char *path;
	int cgroup;
	bool loaded_programs;
	pid_t child; /* 0 once it has ended */
	int status;
};

char *pd_trial_name(void)
{
	return pd_format(PREFIX "%d", getpid());
}

static int clear_cgroup(const char *name)
{
	AUTO_FREE char *path = pd_format("/%s", name);
	int result = pd_cgroup_remove(path);

	return result ? pd_failed(result, "cannot remove the cgroup %s", path) : 0;
}

static void sweep_abandoned(struct pd_change *change, int root)
{
	for (const struct pd_block *block = NULL; (block = pd_live_next(&change->live, block));) {
		const char *name = pd_block_name(block);
		AUTO_CLOSE int cgroup = pd_directory_open(root, name);

		if (!strncmp(name, PREFIX, strlen(PREFIX)) &&
		    (cgroup < 0 || !flock(cgroup, LOCK_EX | LOCK_NB)) && !clear_cgroup(name))
			pd_change_remove(change, name);
	}
}

static int set_up(struct stage *stage, const struct pd_block *block)
{
	AUTO_CHANGE struct pd_change change = {.quick = true};
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	int result = pd_change_begin(&change);
	AUTO_CLOSE int root = pd_cgroup_open("/");

	if (result)
		return result;
	sweep_abandoned(&change, root);
	if (mkdirat(root, stage->name, 0755))
		return pd_failed(errno, "cannot make the cgroup %s", stage->path);
	stage->cgroup = pd_directory_open(root, stage->name);
	if (stage->cgroup < 0 || flock(stage->cgroup, LOCK_EX))
		result = pd_failed(errno, "cannot lock the cgroup %s", stage->path);
	stage->loaded_programs = !change.live.image;
	pd_change_put(&change, block);
	result = result ?: pd_cgroup_find(stage->path, &cgroup) ?: pd_change_bind(&change, stage->name, &cgroup);
	result = result ?: pd_change_commit(&change);
	if (result)
		clear_cgroup(stage->name);
	return result;
}

static int take_down(const struct stage *stage)
{
	AUTO_CHANGE struct pd_change change = {.quick = true};
	int cleared = clear_cgroup(stage->name), result = pd_change_begin(&change);

	if (result || !pd_change_remove(&change, stage->name))
		return result ?: cleared;
	result = pd_change_commit(&change);
	if (result || !stage->loaded_programs || change.blocks.count)
		return result ?: cleared;
	pd_live_close(&change.live);
	return pd_hooks_remove_all() ?: cleared;
}

/* The cgroup is entered last, so that none of this is learned. Returns an errno. */
static int become_command(const struct stage *stage, const struct pd_trial *trial)
{
	int members = openat(stage->cgroup, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	const struct passwd *user = trial->user;

	if (members < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return errno;
	if (user && (initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) ||
	             setuid(user->pw_uid) || setenv("HOME", user->pw_dir, 1) ||
	             setenv("USER", user->pw_name, 1) || setenv("LOGNAME", user->pw_name, 1)))
		return errno;
	if (write(members, "0", 1) == 1)
		execvp(trial->command_line[0], trial->command_line);
	return errno;
}

static int start(struct stage *stage, const struct pd_trial *trial)
{
	AUTO_CLOSE int reader = -1, writer = -1;
	int ends[2], error = 0;

	if (pipe2(ends, O_CLOEXEC))
		return pd_failed(errno, "cannot make a pipe");
	reader = ends[0];
	writer = ends[1];
	signal(SIGCHLD, SIG_DFL);
	stage->child = fork();
	if (stage->child < 0)
		return pd_failed(errno, "cannot start a process");
	if (!stage->child) {
		error = become_command(stage, trial);
		_exit(write(writer, &error, sizeof(error)) < 0);
	}
	pd_close(&writer);
	if (read(reader, &error, sizeof(error)) <= 0)
		return 0;
	waitpid(stage->child, NULL, 0);
	return pd_refuse("cannot run %s: %s", trial->command_line[0], strerror(error));
}

/* With `outlast`, it goes on while any process is left, and not only the command. */
static int watch(struct pd_recording *recording, struct stage *stage, uint64_t milliseconds, bool outlast,
                 int interruptions)
{
	uint64_t end = milliseconds ? pd_watch_milliseconds() + milliseconds : UINT64_MAX;
	int result = 0;

	while (!result && pd_watch_interruptions <= interruptions && pd_watch_milliseconds() < end) {
		if (stage->child && waitpid(stage->child, &stage->status, WNOHANG))
			stage->child = 0;
		if (!stage->child && !(outlast && pd_cgroup_is_populated(stage->cgroup)))
			break;
		result = pd_watch_step(recording);
	}
	return result;
}

/* Shutting down is part of the work, so it is asked for and watched. */
static int stop(struct pd_recording *recording, struct stage *stage)
{
	struct pd_pids pids = {0};

	pd_tasks_list(stage->path, &pids);
	vec_each(pid, &pids)
		kill(*pid, SIGTERM);
	vec_free(&pids);
	return watch(recording, stage, GRACE_MILLISECONDS, true, pd_watch_interruptions);
}

static int run_command(struct pd_recording *recording, struct stage *stage, const struct pd_trial *trial)
{
	int result = pd_watch_begin(recording, trial->block) ?: start(stage, trial);

	result = result ?: watch(recording, stage, 1000 * trial->seconds, trial->seconds, 0);
	if (result)
		return result;
	recording->command_failed = !stage->child && stage->status && !pd_watch_interruptions;
	if (!stage->child && !trial->seconds && !pd_watch_interruptions &&
	    pd_cgroup_is_populated(stage->cgroup)) {
		pd_print_warning("the command left processes behind, which are stopped now");
		pd_print_hint("to learn a server, keep it in the foreground or give --for");
	}
	return stop(recording, stage) ?: pd_watch_end(recording);
}

int pd_record_trial(struct pd_recording *recording, const struct pd_trial *trial)
{
	AUTO_FREE char *path = pd_format("/%s", pd_block_name(trial->block));
	struct stage stage = {.name = path + 1, .path = path, .cgroup = -1};
	int result;

	pd_watch_signals();
	result = set_up(&stage, trial->block);
	if (!result) {
		int taken_down;

		result = pd_watch_interruptions ? pd_unable("interrupted before the command started")
		                                : run_command(recording, &stage, trial);
		pd_tap_close(&recording->tap);
		taken_down = take_down(&stage);
		result = result ?: taken_down;
	}
	pd_close(&stage.cgroup);
	return result;
}
