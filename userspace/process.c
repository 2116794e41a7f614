// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/process.h"

#include "policy-compiler/memory.h"

#include <sys/stat.h>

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
