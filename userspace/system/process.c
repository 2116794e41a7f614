// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/process.h"

#include "userspace/output/output.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_STATUS_SIZE (1U << 20)

bool pd_process_shares(pid_t pid, const char *link)
{
	AUTO_FREE char *its = pd_format("/proc/%d/%s", pid, link), *hosts = pd_format("/proc/1/%s", link);
	struct stat a, b;

	return !stat(its, &a) && !stat(hosts, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool pd_process_has_own_root(pid_t pid)
{
	return !pd_process_shares(pid, "ns/mnt") && !pd_process_shares(pid, "root");
}

char *pd_process_status(pid_t pid, const char *key)
{
	AUTO_FREE char *path = pd_format("/proc/%d/status", pid), *start = pd_format("\n%s:\t", key),
	               *status = NULL;
	const char *line =
	        pd_file_read(AT_FDCWD, path, MAX_STATUS_SIZE, &status) ? NULL : strstr(status, start);

	return line ? pd_strndup(line + strlen(start), strcspn(line + strlen(start), "\n")) : NULL;
}

int pd_process_as_asker(pid_t pid, struct pd_asker *asker)
{
	AUTO_FREE char *users = pd_process_status(pid, "Uid");
	int result = pd_host_of_process(pid, &asker->view);

	if (result)
		return pd_failed(result, "cannot see the files of process %d", pid);
	/* The last is the one that files see. */
	if (!asker->knows_user && (!users || sscanf(users, "%*u %*u %*u %u", &asker->uid) != 1))
		return pd_unable("cannot read the user of process %d", pid);
	asker->knows_user = true;
	asker->pid = pid;
	asker->own_root = pd_process_has_own_root(pid);
	return 0;
}
