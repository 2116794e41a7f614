// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/doctor/calls.h"

#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <string.h>
#include <sys/wait.h>

bool pd_call_is_denied(const struct pd_decoy *decoy)
{
	return !strncmp(decoy->cgroup, PD_DENYING(""), strlen(PD_DENYING("")));
}

int pd_call_await(pid_t child)
{
	int status;

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) < 0)
		return -errno;
	return WIFEXITED(status) ? -WEXITSTATUS(status) : -EINTR;
}

int pd_call_step_in(const char *cgroup, int (*step)(const struct pd_decoy *decoy),
                    const struct pd_decoy *decoy)
{
	AUTO_CLOSE int directory = pd_cgroup_open(cgroup);
	pid_t child = fork();

	if (!child)
		_exit(-(pd_file_write(directory, "cgroup.procs", "0") ?: step(decoy)));
	return pd_call_await(child);
}

int pd_call_keep(struct pd_decoy *decoy, long returned)
{
	decoy->number = (int)returned;
	return pd_status_of(returned);
}
