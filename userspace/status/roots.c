// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/roots.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/host_view.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"
#include "userspace/system/tasks.h"

#include <string.h>

/* Enough for a pod. A workload that may make namespaces could otherwise keep the caller busy for hours. */
#define MAX_NAMESPACES 8
/* Thousands of ordinary lines. A workload that may mount chooses the size. */
#define MAX_MOUNT_TABLE (1U << 20)

static char *namespace_of(pid_t pid)
{
	AUTO_FREE char *link = pd_format("/proc/%d/ns/mnt", pid);
	char name[64];
	ssize_t length = readlink(link, name, sizeof(name));

	return length > 0 ? pd_strndup(name, length) : NULL;
}

static const struct pd_mount *root_mount(struct pd_host *host)
{
	const struct pd_mounts *mounts;

	return host->mounts(host, &mounts) ? NULL : pd_mount_of_path(mounts, "/");
}

static void add_root(struct pd_host *host, pid_t pid, struct pd_roots *roots)
{
	const struct pd_mount *hosts = root_mount(host), *its;
	AUTO_FREE char *path = pd_format("/proc/%d/mountinfo", pid), *table = NULL;
	struct pd_host *view;

	if (pd_file_read(AT_FDCWD, path, MAX_MOUNT_TABLE, &table) == -EFBIG) {
		roots->too_many_mounts = true;
		return;
	}
	if (pd_host_of_process(pid, &view))
		return;
	its = root_mount(view);
	if (its && hosts && (its->device != hosts->device || strcmp(its->root, hosts->root) != 0)) {
		vec_push(&roots->own, view);
		return;
	}
	roots->shares_hosts = true;
	pd_host_free(view);
}

void pd_roots_find(struct pd_host *host, const char *cgroup, struct pd_roots *roots)
{
	AUTO_CLOSE int directory = pd_cgroup_open(cgroup);
	AUTO_STRINGS struct pd_strings seen = {0};
	AUTO_FREE char *hosts = NULL;
	struct pd_pids pids = {0};

	if (directory < 0 || !pd_cgroup_is_populated(directory))
		return;
	hosts = namespace_of(1);
	pd_tasks_list(cgroup, &pids);
	for (size_t i = 0; i < pids.count && seen.count < MAX_NAMESPACES; i++) {
		AUTO_FREE char *name = namespace_of(pids.items[i]);

		if (!name || pd_strings_have(&seen, name))
			continue;
		vec_push(&seen, pd_strdup(name));
		if (hosts && !strcmp(name, hosts))
			roots->shares_hosts = true;
		else
			add_root(host, pids.items[i], roots);
	}
	vec_free(&pids);
}

void pd_roots_free(struct pd_roots *roots)
{
	vec_each(root, &roots->own)
		pd_host_free(*root);
	vec_free(&roots->own);
}
