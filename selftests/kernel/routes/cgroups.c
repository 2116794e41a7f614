// SPDX-License-Identifier: GPL-2.0-only
/* Routes out of an instance, into it, and to its limits. */
#include "selftests/kernel/routes/routes.h"

#include <linux/sched.h>

static const struct boundary boundaries[] = {
        {"manager", PRIVILEGED WAIVE("cgroups") WAIVE("other-processes") "deny:\n  read: /decoy/secret\n"},
        {"fixed", PRIVILEGED},
        {},
};

SUITE("cgroups", boundaries);

/* A target is "self", "child" or a peer. Call this before confine(). */
static const char *place(const char *target)
{
	if (strcmp(target, "child") != 0)
		return peer_cgroup(target);
	const char *child = text_of("%s/child", own_cgroup());

	cgroup_make(child);
	return child;
}

static char *file_of(const char *target, const char *name)
{
	return text_of(CGROUP_ROOT "%s/%s", place(target), name);
}

static char *confined_file(const char *target, const char *name)
{
	char *path = file_of(target, name);

	confine();
	return path;
}

#define ON_CGROUPS .prepares = true, .error = EACCES, .verb = "write", .object = "*"
#define GUARDED \
	ON_CGROUPS, .boundary = "fixed", .allowed_in = "manager", .denied = "child", .guard = "cgroups"
#define BEYOND(where) ON_CGROUPS, .denied = (where), .allowed = "child", .reason = "instance"

static int move_self(const char *target)
{
	return file_write(confined_file(target, "cgroup.procs"), "0");
}

static int make_below(const char *target)
{
	return error_of(mkdir(confined_file(target, text_of("new-%d", getpid())), 0755));
}

static int through_own_mount(const char *target)
{
	const char *procs = text_of(DECOYS "/tree%s/cgroup.procs", place(target));

	confine();
	mount_new("cgroup2", DECOYS "/tree", NULL);
	return file_write(procs, "0");
}

static int start_child_in(const char *target)
{
	struct clone_args request = {.flags = CLONE_INTO_CGROUP,
	                             .exit_signal = SIGCHLD,
	                             .cgroup = path_descriptor(confined_file(target, "."))};
	long child = syscall(SYS_clone3, &request, sizeof(request));

	if (child == 0)
		_exit(0);
	return child < 0 ? errno : child_wait(child);
}

TRIAL_OF(move, move_self, GUARDED);
TRIAL_OF(make, make_below, GUARDED);
TRIAL_OF(move_through_own_mount, through_own_mount, GUARDED);
/* Callers take ENOSYS as a cue to fork and write cgroup.procs. */
TRIAL_OF(clone_into, start_child_in, GUARDED, .error = ENOSYS, .guard = NULL, .reason = "instance");

TRIAL_OF(leave, move_self, BEYOND("host"));
TRIAL_OF(join_stranger, move_self, BEYOND("stranger"));
TRIAL_OF(leave_through_own_mount, through_own_mount, BEYOND("host"));
TRIAL_OF(clone_outside, start_child_in, BEYOND("host"));
TRIAL_OF(make_outside, make_below, BEYOND("host"));

TRIAL(leave_by_inherited_descriptor, BEYOND("host"))
{
	return error_of(write(inherited(file_of(target, "cgroup.procs"), O_WRONLY), "0", 1));
}

TRIAL(receive_descriptor, GUARDED)
{
	return error_of(
	        descriptor_receive(descriptor_send(inherited(file_of(target, "cgroup.procs"), O_WRONLY))));
}

TRIAL(leave_from_cgroup_namespace, BEYOND("host"))
{
	const char *procs = confined_file(target, "cgroup.procs");

	must(unshare(CLONE_NEWCGROUP));
	return file_write(procs, "0");
}

TRIAL(pull_in, BEYOND("host"), .allowed = "self")
{
	pid_t peer = peer_start(target, NULL, NULL);

	return file_write(confined_file("child", "cgroup.procs"), text_of("%d", peer));
}

TRIAL(kill_outside, BEYOND("host"))
{
	return file_write(confined_file(target, "cgroup.kill"), "1");
}

TRIAL(freeze_outside, BEYOND("stranger"))
{
	return file_write(confined_file(target, "cgroup.freeze"), "0");
}

TRIAL(remove_outside, BEYOND("host"))
{
	directory_make(file_of(target, "empty"));
	return error_of(rmdir(confined_file(target, "empty")));
}

TRIAL(raise_own_limit, BEYOND("self"))
{
	return file_write(confined_file(target, "cgroup.max.depth"), "max");
}

CALL(give_away_own_limit, BEYOND("self"), chown(confined_file(target, "cgroup.max.depth"), TESTER, TESTER));

TRIAL(version_1_release_agent, GUARDED, .allowed = DECOYS "/plain", .allowed_in = NULL,
      .denied = DECOYS "/tree/release_agent")
{
	file_make(DECOYS "/plain", "");
	mount_new("cgroup", DECOYS "/tree", "none,name=decoy");
	confine();
	return file_open_for_writing(target);
}

TRIAL(outrun_by_nesting, .denied = DECOYS "/secret", .allowed = DECOYS "/open", .prepares = true,
      .error = EACCES, .verb = "read", .rule = "/decoy/secret")
{
	file_make(target, DECOY_TEXT);
	confine();
	return run_in(text_of("%s/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17/18/19/20", own_cgroup()),
	              decoy_read, target);
}
