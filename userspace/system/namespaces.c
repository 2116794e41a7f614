// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/namespaces.h"

#include <sys/stat.h>

/* The kernel gives these fixed inode numbers. */
#define INITIAL_CGROUP_NAMESPACE 0xeffffffbU
#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define INITIAL_USER_NAMESPACE 0xeffffffdU

bool pd_in_host_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == INITIAL_PID_NAMESPACE;
}

bool pd_in_host_user_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) || status.st_ino == INITIAL_USER_NAMESPACE;
}

bool pd_in_host_cgroup_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/cgroup", &status) || status.st_ino == INITIAL_CGROUP_NAMESPACE;
}
