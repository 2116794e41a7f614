// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/process.h"

#include "userspace/output/output.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_STATUS_SIZE (1U << 20)

/* A process chooses its root, so the server of that file system is not asked: it may never answer. */
static bool identify(pid_t pid, const char *link, struct statx *status)
{
	AUTO_FREE char *path = pd_format("/proc/%d/%s", pid, link);

	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_INO, status);
}

bool pd_process_shares(pid_t pid, const char *link)
{
	struct statx its, hosts;

	return identify(pid, link, &its) && identify(1, link, &hosts) && its.stx_ino == hosts.stx_ino &&
	       its.stx_dev_major == hosts.stx_dev_major && its.stx_dev_minor == hosts.stx_dev_minor;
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
