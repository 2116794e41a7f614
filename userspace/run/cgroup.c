// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/run/cgroup.h"

#include "userspace/loader/cgroups.h"
#include "userspace/run/limits.h"
#include "userspace/system/program.h"

#include <signal.h>
#include <sys/stat.h>

#define KILL_PATIENCE_MS 60000

/* Below the scope's own cgroup, since only one without processes can hand controllers down. */
static int move_into_scope(const char *path, pid_t placeholder)
{
	AUTO_CLOSE int scope = pd_cgroup_open(path);
	int result = scope < 0 ? scope : 0;

	if (!result)
		result = mkdirat(scope, "keeper", 0755) ? -errno
		                                        : pd_file_write(scope, "keeper/cgroup.procs", "0");
	kill(placeholder, SIGKILL);
	waitpid(placeholder, NULL, 0);
	return result ? pd_failed(result, "cannot move into the scope %s", path) : 0;
}

/* A scope needs a process to start with. `cat` is that, and its echo says that the scope is ready. */
static int enter_scope(const char *id, char **path)
{
	AUTO_FREE char *unit = pd_format("--unit=" PD_RUN_PREFIX "%s.scope", id);
	const char *arguments[] = {"systemd-run",
	                           "--scope",
	                           "--quiet",
	                           "--collect",
	                           unit,
	                           "--property=Delegate=yes",
	                           "--description=A job of paddock run",
	                           "/bin/cat",
	                           NULL};
	AUTO_CLOSE int ours = -1;
	pid_t placeholder;
	char byte = '\n';
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return pd_failed(errno, "cannot make a socket pair");
	ours = ends[0];
	placeholder = pd_program_start(arguments, ends[1], ends[1], NULL);
	close(ends[1]);
	if (placeholder < 0)
		return pd_failed(placeholder, "cannot run systemd-run");
	if (send(ours, &byte, 1, MSG_NOSIGNAL) == 1 && recv(ours, &byte, 1, 0) == 1 &&
	    !pd_cgroup_path_of_process(placeholder, path))
		return move_into_scope(*path, placeholder);
	pd_close(&ours);
	waitpid(placeholder, NULL, 0);
	return pd_unable("systemd did not make a scope for the job");
}

int pd_job_cgroup_make(struct pd_job *job, char **path)
{
	AUTO_FREE char *scope = NULL, *name = NULL;
	AUTO_CLOSE int parent = -1;
	int result = access("/run/systemd/system", F_OK) ? 0 : enter_scope(job->id, &scope);

	if (result)
		return result;
	name = scope ? pd_strdup(PD_JOB_IN_SCOPE) : pd_format(PD_RUN_PREFIX "%s", job->id);
	*path = pd_format("%s/%s", scope ?: "", name);
	parent = pd_cgroup_open(scope ?: "/");
	result = parent < 0 ? parent : pd_file_create(job->record, "cgroup", *path, strlen(*path), 0600);
	if (!result && mkdirat(parent, name, 0755))
		result = -errno;
	job->cgroup = result ?: pd_directory_open(parent, name);
	return job->cgroup < 0 ? pd_failed(job->cgroup, "cannot make the cgroup %s", *path) : 0;
}

uint64_t pd_job_cgroup_count(int cgroup, const char *file, const char *key)
{
	AUTO_FREE char *text = NULL;
	char *rest;

	if (pd_file_read(cgroup, file, 1 << 16, &text))
		return 0;
	rest = text;
	for (char *value; (value = strsep(&rest, "\n"));) {
		if (!strcmp(strsep(&value, " "), key) && value)
			return strtoull(value, NULL, 10);
	}
	return 0;
}

void pd_job_cgroup_kill(int cgroup)
{
	pd_file_write(cgroup, "cgroup.kill", "1");
	pd_limits_release(cgroup);
}

static int remove_tree(int parent, const char *name)
{
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_CLOSE int cgroup = -1;

	if (!unlinkat(parent, name, AT_REMOVEDIR) || errno == ENOENT || errno == ENOTDIR)
		return 0;
	cgroup = pd_directory_open(parent, name);
	pd_directory_list(cgroup, ".", &names);
	vec_each(child, &names)
		remove_tree(cgroup, *child);
	return unlinkat(parent, name, AT_REMOVEDIR) && errno != ENOENT ? -errno : 0;
}

int pd_job_cgroup_remove(const char *path)
{
	int64_t deadline = pd_job_now_ms() + KILL_PATIENCE_MS;
	AUTO_CLOSE int root = pd_cgroup_open("/"), cgroup = pd_cgroup_open(path);
	int result = cgroup;

	if (cgroup == -ENOENT)
		return 0;
	while (cgroup >= 0) {
		pd_job_cgroup_kill(cgroup);
		result = pd_job_cgroup_count(cgroup, "cgroup.events", "populated")
		                 ? -EBUSY
		                 : remove_tree(root, path + 1);
		if (result != -EBUSY || pd_job_now_ms() > deadline)
			break;
		usleep(20000);
	}
	return result ? pd_failed(result, "cannot remove the cgroup %s", path) : 0;
}
