// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/doctor/trials.h"

#include "userspace/output/output.h"
#include "userspace/system/files.h"

#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#define TRIES_IF_TRACED 5

static struct pd_attempted call_in(const struct pd_doctor_call *call, const char *cgroup)
{
	char directory[] = PD_DRILL_FILES "/XXXXXX";

	if (!mkdtemp(directory) || chdir(directory) || pd_file_create(AT_FDCWD, PD_CALL_FILE, "x", 1, 0600))
		return (struct pd_attempted){false, errno};
	return pd_attempt_in(&(struct pd_attempt){.prepare = call->prepare, .run = call->run}, cgroup);
}

static bool is_denial(const struct pd_doctor_call *call, struct pd_attempted attempted)
{
	return attempted.ran && (call->denial ? attempted.error == call->denial
	                                      : attempted.error == EACCES || attempted.error == EPERM);
}

static bool is_same(struct pd_attempted one, struct pd_attempted other)
{
	return one.ran == other.ran && one.error == other.error;
}

static struct pd_trial try_call(const struct pd_doctor_call *call)
{
	AUTO_FREE char *denying =
	        call->denied_in ? pd_strdup(call->denied_in) : pd_denying_cgroup(call->verb);
	struct pd_attempted allowed = call_in(call, PD_ALLOWING), denied = call_in(call, denying);
	struct pd_attempted control = {true, 0};

	/* Where an allowed call fails, an unconfined one tells whether that is the kernel's own answer. */
	if (allowed.error && !call->no_control)
		control = call_in(call, PD_DRILL_CONTROL);
	if (!control.ran || is_denial(call, control))
		return (struct pd_trial){call, PD_TRIAL_UNMADE, control.error};
	if (!is_same(allowed, control))
		return (struct pd_trial){call, PD_TRIAL_NOT_ALLOWED, allowed.error};
	if (is_denial(call, denied))
		return (struct pd_trial){call, PD_TRIAL_HELD, 0};
	/* These come from a kernel that does not know the call, before any hook. */
	if (is_same(denied, control) &&
	    (control.error == ENOSYS || control.error == EINVAL || control.error == EOPNOTSUPP))
		return (struct pd_trial){call, PD_TRIAL_UNMADE, control.error};
	return (struct pd_trial){call, PD_TRIAL_NOT_DENIED, denied.error};
}

/* Whatever the calls make or change goes with these namespaces. */
static int isolate(void)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) ||
	    unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount(PD_DRILL, PD_DRILL_FILES, "tmpfs", 0, "mode=700"))
		return -errno;
	return pd_decoy_network(INADDR_LOOPBACK + 1);
}

static int run_isolated(struct pd_trial *trials, size_t count)
{
	int result = isolate();

	for (struct pd_trial *trial = trials; !result && trial < trials + count; trial++) {
		int tries = trial->call->traced ? TRIES_IF_TRACED : 1;

		do
			*trial = try_call(trial->call);
		while (trial->outcome != PD_TRIAL_HELD && --tries);
	}
	return result;
}

int pd_trials_run(struct pd_trial *trials, size_t count)
{
	size_t size = count * sizeof(*trials);
	struct pd_trial *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;
	int result;

	if (shared == MAP_FAILED)
		return pd_failed(errno, "cannot make room for the results");
	memcpy(shared, trials, size);
	child = fork();
	if (!child)
		_exit(-run_isolated(shared, count));
	result = pd_call_await(child);
	memcpy(trials, shared, size);
	munmap(shared, size);
	return result ? pd_failed(result, "cannot make the calls in namespaces of their own") : 0;
}
