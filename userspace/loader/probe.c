// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/probe.h"

#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <linux/sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Probes run side by side with no lock, and each removes the cgroup when it finds it empty. */
#define ATTEMPTS 100

enum outcome {
	DENIED,
	NOT_DENIED,
	NOT_MOVED,
};

int pd_probe_compile(struct pd_block **block)
{
	static char name[] = PD_PROBE_NAME, cgroup[] = PD_PROBE_CGROUP;
	struct pd_source source = {.name = name, .text = name, .shipped = true};
	struct pd_selector selector = {.type = PD_SELECT_CGROUP, .text = cgroup, .at = {&source, 1, 1}};
	struct pd_model model = {.name = name, .at = selector.at, .flags = PD_BLOCK_PROBE};
	struct pd_compile_error error = {0};
	int result;

	vec_push(&model.selectors, selector);
	result = pd_compile(&model, block, &error);
	vec_free(&model.selectors);
	return result ? pd_unable("cannot compile the probe: %s", error.message) : 0;
}

static int try_access(void)
{
	AUTO_CLOSE int root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return root < 0 ? -errno : 0;
}

/*
 * Starting inside the cgroup spares the host the lock that a move takes; some system call filters refuse
 * that. The child sends no signal, so it disturbs no caller that ignores or handles SIGCHLD.
 */
static pid_t start_child(int cgroup)
{
	struct clone_args arguments = {.flags = CLONE_INTO_CGROUP, .cgroup = cgroup};
	pid_t child = syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (child < 0 && errno == ENOSYS) {
		child = syscall(SYS_clone, 0, 0, 0, 0, 0);
		if (!child && pd_file_write(cgroup, "cgroup.procs", "0"))
			_exit(NOT_MOVED);
	}
	if (!child)
		_exit(try_access() == -EACCES ? DENIED : NOT_DENIED);
	return child;
}

/* An enum outcome, or -errno. */
static int probe_once(int root)
{
	AUTO_CLOSE int cgroup = -1;
	pid_t child;
	int status;

	if (mkdirat(root, PD_PROBE_NAME, 0700) && errno != EEXIST)
		return -errno;
	cgroup = pd_cgroup_open(PD_PROBE_CGROUP);
	if (cgroup < 0)
		return cgroup;
	child = start_child(cgroup);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) < 0)
		return -errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -EINTR;
}

void pd_probe_tidy(void)
{
	AUTO_CLOSE int root = pd_cgroup_open("/");

	if (root >= 0)
		unlinkat(root, PD_PROBE_NAME, AT_REMOVEDIR);
}

char *pd_probe_run(void)
{
	AUTO_CLOSE int root = pd_cgroup_open("/");
	int result = root < 0 ? root : try_access();

	if (!result) {
		unsigned attempts = ATTEMPTS;

		do
			result = probe_once(root);
		while ((result == -ENOENT || result == -ENODEV || result == NOT_MOVED) && --attempts);
		pd_probe_tidy();
	}
	if (result == DENIED)
		return NULL;
	if (result == NOT_DENIED)
		return pd_strdup(
		        "a test access that must be denied was not: is bpf in the kernel's lsm= setting?");
	return pd_format("cannot make a test access from the cgroup " PD_PROBE_CGROUP ": %s",
	                 strerror(result < 0 ? -result : EPERM));
}
