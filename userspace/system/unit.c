// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/unit.h"

#include "userspace/system/files.h"
#include "userspace/output/output.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

static int show_unit(const char *unit, struct pd_text *answer)
{
	const char *arguments[] = {"systemctl", "show", "--property=Id,LoadState,Slice", "--", unit, NULL};
	posix_spawn_file_actions_t actions;
	int ends[2], status, error;
	char piece[256];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return pd_failed(errno, "cannot make a pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	for (ssize_t length; (length = read(ends[0], piece, sizeof(piece))) > 0;)
		pd_text_add(answer, piece, length);
	close(ends[0]);
	if (error)
		return pd_failed(error, "cannot run systemctl");
	if (waitpid(child, &status, 0) < 0 || status)
		return pd_unable("systemctl could not describe %s", unit);
	return 0;
}

int pd_unit_cgroup(const char *unit, char **path)
{
	AUTO_TEXT struct pd_text answer = {0};
	const char *id = NULL, *slice = NULL;
	struct pd_text cgroup = {0};
	bool loaded = false;
	int result = show_unit(unit, &answer);
	char *rest = answer.items;

	if (result)
		return result;
	for (char *value; (value = strsep(&rest, "\n"));) {
		const char *key = strsep(&value, "=");

		if (!strcmp(key, "Id"))
			id = value;
		else if (!strcmp(key, "Slice"))
			slice = value;
		else if (!strcmp(key, "LoadState"))
			loaded = value && !strcmp(value, "loaded");
	}
	if (!loaded || !id || !slice || !*slice)
		return pd_refuse("systemd has no unit %s that runs in a cgroup", unit);
	/* The slice a-b.slice is inside a.slice, and -.slice is the root. */
	if (strcmp(slice, "-.slice") != 0) {
		for (const char *dash = slice; (dash = strchr(dash, '-')); dash++)
			pd_text_printf(&cgroup, "/%.*s.slice", (int)(dash - slice), slice);
		pd_text_printf(&cgroup, "/%s", slice);
	}
	pd_text_printf(&cgroup, "/%s", id);
	*path = pd_text_take(&cgroup);
	return 0;
}
