// SPDX-License-Identifier: GPL-2.0-only
/* Which cgroups a boundary confines, and who counts as whose peer. */
#include <signal.h>
#include <sys/shm.h>

#include "selftests/kernel/support/scene.h"

#define MAX_STACKED 8

/* EACCES if the cgroup is confined, and 0 if not. */
static int tries_secret(const char *cgroup)
{
	must_hold(run_in(below(cgroup), decoy_read, OPEN) == 0);
	return run_in(below(cgroup), decoy_read, SECRET);
}

static bool was_denied(const char *boundary, const char *instance)
{
	return log_has((struct record){.verdict = "denied",
	                               .boundary = boundary,
	                               .cgroup = below(instance),
	                               .verb = "read",
	                               .object = SECRET,
	                               .rule = policy_rule(boundary, "/secret/")});
}

static int signal_process(const char *pid)
{
	return error_of(kill(strtol(pid, NULL, 10), 0));
}

static int signals(const char *from, const char *to)
{
	struct worker peer = worker_start(below(to));
	int result = run_in(below(from), signal_process, text_of("%d", peer.pid));

	worker_stop(peer);
	return result;
}

SCENE_TEST(late_cgroups_and_descendants)
{
	struct worker early = worker_start(below("/app-early"));

	EXPECT_EQ(0, worker_do(early, decoy_read, SECRET));
	policy_apply(document("app", "{cgroups: [~/app-*, ~/deep/**/leaf]}", DENY_SECRET));
	EXPECT_EQ(EACCES, worker_do(early, decoy_read, SECRET));
	EXPECT_EQ(EACCES, tries_secret("/app-late"));
	EXPECT_EQ(EACCES, tries_secret("/app-nested/a/b/c"));
	EXPECT_EQ(EACCES, tries_secret("/deep/3/4/5/6/7/8/9/10/11/12/13/14/15/leaf"));
	EXPECT_EQ(0, tries_secret("/app"));
	EXPECT_EQ(0, tries_secret("/other/app-late"));
	EXPECT_EQ(0, tries_secret("/deep/3"));

	/* The same name, under a new ID. */
	cgroup_remove(below("/app-late"));
	EXPECT_EQ(EACCES, tries_secret("/app-late"));

	log_read();
	EXPECT_TRUE(was_denied("app", "/app-early"));
	EXPECT_TRUE(was_denied("app", "/app-late"));
	EXPECT_TRUE(was_denied("app", "/app-nested"));
	EXPECT_TRUE(log_lacks((struct record){.cgroup = below("/other*")}));
}

static void worker_move(struct worker worker, const char *cgroup)
{
	cgroup_make(below(cgroup));
	must_hold(file_write(text_of(CGROUP_ROOT "%s/cgroup.procs", below(cgroup)),
	                     text_of("%d", worker.pid)) == 0);
}

SCENE_TEST(moved_in_and_out)
{
	policy_apply(document("app", "{cgroups: ~/app}", DENY_SECRET));
	struct worker worker = worker_start(below("/outside"));

	EXPECT_EQ(0, worker_do(worker, decoy_read, SECRET));
	worker_move(worker, "/app");
	EXPECT_EQ(EACCES, worker_do(worker, decoy_read, SECRET));
	EXPECT_EQ(EACCES, worker_do(worker, decoy_read, SECRET));
	EXPECT_EQ(0, worker_do(worker, decoy_read, OPEN));
	worker_move(worker, "/outside");
	EXPECT_EQ(0, worker_do(worker, decoy_read, SECRET));

	log_read();
	ASSERT_TRUE(was_denied("app", "/app"));
	const struct record *record = log_find((struct record){.cgroup = below("/app")});

	EXPECT_EQ(worker.pid, record->pid);
	EXPECT_EQ(0, record->uid);
	EXPECT_EQ(2, record->count);
	EXPECT_STREQ("selectors_test", record->comm);
}

SCENE_TEST(except)
{
	policy_apply(document(
	        "app", "{cgroups: [~/*/app-*], except: {cgroups: [~/free, ~/*/app-debug, ~/*/*/tools]}}",
	        DENY_SECRET));
	EXPECT_EQ(EACCES, tries_secret("/held/app-1"));
	EXPECT_EQ(EACCES, tries_secret("/held/app-1/other"));
	EXPECT_EQ(0, tries_secret("/free/app-1"));
	EXPECT_EQ(0, tries_secret("/held/app-debug"));
	EXPECT_EQ(0, tries_secret("/held/app-debug/child"));
	EXPECT_EQ(0, tries_secret("/held/app-1/tools"));
	log_read();
	EXPECT_TRUE(was_denied("app", "/held/app-1"));
}

SCENE_TEST(except_makes_no_hole_where_tasks_can_be_moved)
{
	const char *said = policy_apply(
	        document("app", "{cgroups: ~/app-*, except: {cgroups: [~/app-debug, ~/*/tools]}}",
	                 DENY_SECRET "waive:\n  cgroups: a test\n"));

	EXPECT_TRUE(strstr(said, "stays confined"));
	EXPECT_EQ(EACCES, tries_secret("/app-1/tools"));
	EXPECT_EQ(EACCES, tries_secret("/app-1/tools/child"));
	EXPECT_EQ(0, tries_secret("/app-debug"));
	EXPECT_EQ(0, tries_secret("/app-debug/child"));
	log_read();
	EXPECT_TRUE(was_denied("app", "/app-1"));
}

static int move_here(const char *pid)
{
	return file_write(CGROUP_ROOT "/holed.slice/work.service/cgroup.procs", pid);
}

SCENE_TEST(an_excepted_unit_cannot_be_pulled_in)
{
	struct worker unit = worker_start("/holed.slice/admin.service");
	struct worker own = worker_start("/holed.slice/work.service/child");

	policy_apply(document("app", "{units: holed.slice, except: {units: admin.service}}",
	                      DENY_SECRET "waive:\n  cgroups: a test\n"));
	EXPECT_EQ(0, worker_do(unit, decoy_read, SECRET));
	EXPECT_EQ(EACCES, worker_do(own, decoy_read, SECRET));
	EXPECT_EQ(EACCES, worker_do(own, move_here, text_of("%d", unit.pid)));
	EXPECT_EQ(0, worker_do(own, move_here, text_of("%d", own.pid)));
	EXPECT_EQ(0, move_here(text_of("%d", unit.pid)));
	worker_stop(unit);
	worker_stop(own);
	cgroup_remove("/holed.slice");
}

SCENE_TEST(except_takes_nothing_from_a_bound_cgroup)
{
	policy_apply(
	        document("app", "{cgroups: ~/*, except: {cgroups: [~/free-*, ~/*/tools]}}", DENY_SECRET));
	EXPECT_EQ(0, tries_secret("/free-1/child"));
	shell("paddock bind app %s", below("/free-1"));
	EXPECT_EQ(EACCES, tries_secret("/free-1/child"));
	EXPECT_EQ(EACCES, tries_secret("/free-1/tools"));
	EXPECT_EQ(0, tries_secret("/free-2/child"));
	log_read();
	EXPECT_TRUE(was_denied("app", "/free-1"));
}

SCENE_TEST(bind)
{
	struct worker by_path = worker_start(below("/one/child")), by_pid = worker_start(below("/two"));

	policy_apply(document("app", "", DENY_SECRET));
	shell("paddock bind app %s", below("/one"));
	EXPECT_EQ(EACCES, worker_do(by_path, decoy_read, SECRET));
	EXPECT_EQ(0, worker_do(by_path, decoy_read, OPEN));
	EXPECT_EQ(0, worker_do(by_pid, decoy_read, SECRET));
	shell("paddock bind app --pid %d", by_pid.pid);
	EXPECT_EQ(EACCES, worker_do(by_pid, decoy_read, SECRET));

	/* A binding outlasts a new version of its boundary, but not its cgroup. */
	policy_apply(document("app", "", DENY_SECRET "  write: /nothing\n"));
	EXPECT_EQ(EACCES, worker_do(by_path, decoy_read, SECRET));
	worker_stop(by_pid);
	cgroup_remove(below("/two"));
	EXPECT_EQ(0, tries_secret("/two"));
	log_read();
	EXPECT_TRUE(was_denied("app", "/one"));
	EXPECT_TRUE(was_denied("app", "/two"));
}

SCENE_TEST(a_nested_boundary_only_narrows)
{
	file_make(SCENE "/inner", DECOY_TEXT);
	policy_apply(text_of(
	        "%s%s%s", document("outer", "{cgroups: ~/app}", DENY_SECRET),
	        document("inner", "{cgroups: ~/app/inner}", "allow:\n  read: [" SECRET ", " OPEN "]\n"),
	        document("twin", "{cgroups: ~/app/twin}", DENY_SECRET)));
	EXPECT_EQ(EACCES, tries_secret("/app/inner"));
	EXPECT_EQ(EACCES, run_in(below("/app/inner"), decoy_read, SCENE "/inner"));
	EXPECT_EQ(0, run_in(below("/app/other"), decoy_read, SCENE "/inner"));
	EXPECT_EQ(EACCES, tries_secret("/app/twin"));

	log_read();
	EXPECT_TRUE(was_denied("outer", "/app"));
	EXPECT_TRUE(was_denied("twin", "/app/twin"));
	EXPECT_TRUE(log_has(
	        (struct record){.cgroup = below("/app/inner"), .object = SCENE "/inner", .rule = "default"}));
	EXPECT_TRUE(log_lacks((struct record){.cgroup = below("/app/inner"), .object = SECRET}));
}

SCENE_TEST(audit_mode_excuses_only_its_own_boundary)
{
	policy_apply(text_of("%s%s", document("watch", "{cgroups: ~/app}", "mode: audit\n" DENY_SECRET),
	                     document("enforce", "{cgroups: ~/app/inner}", DENY_SECRET)));
	EXPECT_EQ(0, tries_secret("/app/other"));
	EXPECT_EQ(EACCES, tries_secret("/app/inner"));
	log_read();
	EXPECT_TRUE(was_denied("enforce", "/app/inner"));
	EXPECT_TRUE(
	        log_has((struct record){.verdict = "would-deny", .cgroup = below("/app"), .object = SECRET}));
}

SCENE_TEST(stacking_limit)
{
	const char *policy = "", *cgroup = "", *fullest = "";

	for (int level = 1; level <= MAX_STACKED + 1; level++) {
		fullest = cgroup;
		cgroup = text_of("%s/%d", cgroup, level);
		policy = text_of("%s%s", policy,
		                 document(text_of("level-%d", level), text_of("{cgroups: ~%s}", cgroup),
		                          level == MAX_STACKED ? DENY_SECRET : "default: allow\n"));
	}
	policy_apply(policy);
	EXPECT_EQ(0, tries_secret("/1/2/3/4/5/6/7"));
	EXPECT_EQ(EACCES, tries_secret(fullest));
	EXPECT_EQ(EACCES, run_in(below(cgroup), decoy_read, OPEN));
	log_read();
	EXPECT_TRUE(was_denied("level-8", fullest));
	EXPECT_TRUE(log_has(
	        (struct record){.cgroup = below("/1*"), .object = OPEN, .rule = "too-many-boundaries"}));
}

SCENE_TEST(instances_are_strangers)
{
	policy_apply(document("tenant", "{cgroups: [~/tenant-*, ~/tenant-*/*]}", "default: allow\n"));
	EXPECT_EQ(0, signals("/tenant-a", "/tenant-a"));
	EXPECT_EQ(EPERM, signals("/tenant-a", "/tenant-b"));
	/* The upper match is the instance. */
	EXPECT_EQ(0, signals("/tenant-a/x", "/tenant-a/y"));
	EXPECT_EQ(0, signals("/outside", "/tenant-b"));
	log_read();
	EXPECT_TRUE(log_has((struct record){.cgroup = below("/tenant-a"),
	                                    .verb = "signal",
	                                    .object = "boundary tenant",
	                                    .guard = "other-processes"}));
}

static int make_segment(const char *unused)
{
	return error_of(shmget(getppid(), 4096, IPC_CREAT | IPC_EXCL | 0600));
}

static int remove_segment(const char *id)
{
	return error_of(shmctl(strtol(id, NULL, 10), IPC_RMID, NULL));
}

SCENE_TEST(ipc_objects_outlast_a_restart)
{
	policy_apply(document("tenant", "{cgroups: ~/tenant-*}", "default: allow\n"));
	ASSERT_EQ(0, run_in(below("/tenant-a"), make_segment, NULL));
	const char *id = text_of("%ld", must(shmget(getpid(), 0, 0)));

	cgroup_remove(below("/tenant-a"));
	EXPECT_EQ(EPERM, run_in(below("/tenant-b"), remove_segment, id));
	EXPECT_EQ(0, run_in(below("/tenant-a"), remove_segment, id));
	log_read();
	EXPECT_TRUE(log_has(
	        (struct record){.cgroup = below("/tenant-b"), .verb = "ipc", .object = "boundary tenant"}));
}

static int sigio_pipe[2];
static sigset_t only_sigio;

static int ask_for_sigio(const char *unused)
{
	sigaddset(&only_sigio, SIGIO);
	must(sigprocmask(SIG_BLOCK, &only_sigio, NULL));
	must(pipe(sigio_pipe));
	must(fcntl(sigio_pipe[0], F_SETOWN, getpid()));
	return error_of(fcntl(sigio_pipe[0], F_SETFL, O_ASYNC));
}

/* EAGAIN if the signal was dropped. */
static int provoke_sigio(const char *unused)
{
	must(write(sigio_pipe[1], "x", 1));
	return error_of(sigtimedwait(&only_sigio, NULL, &(struct timespec){}));
}

SCENE_TEST(sigio_lasts_as_long_as_the_instance)
{
	policy_apply(document("app", "{cgroups: ~/app}", "default: allow\n"));
	struct worker worker = worker_start(below("/app/old"));

	ASSERT_EQ(0, worker_do(worker, ask_for_sigio, ""));
	EXPECT_EQ(0, worker_do(worker, provoke_sigio, ""));
	worker_move(worker, "/app/new");
	cgroup_remove(below("/app/old"));
	EXPECT_EQ(0, worker_do(worker, provoke_sigio, ""));
	worker_move(worker, "/outside");
	cgroup_remove(below("/app"));
	EXPECT_EQ(EAGAIN, worker_do(worker, provoke_sigio, ""));
}

static int make_cgroup(const char *cgroup)
{
	return error_of(mkdir(text_of(CGROUP_ROOT "%s", cgroup), 0755));
}

SCENE_TEST(cgroups_made_by_a_confined_task)
{
	policy_apply(text_of(
	        "%s%s%s%s",
	        document("maker", "{cgroups: ~/maker}", "default: allow\nwaive:\n  cgroups: a test\n"),
	        document("app", "{cgroups: ~/maker/app, except: {cgroups: ~/maker/app/free}}", DENY_SECRET),
	        document("trusted", "{cgroups: ~/maker/trusted-*}",
	                 "default: allow\ndeny:\n  read: " SCENE "/third\n"),
	        document("watcher", "{cgroups: ~/watcher}", "allow:\n  signal: boundary trusted\n")));
	file_make(SCENE "/third", DECOY_TEXT);
	cgroup_make(below("/maker/app"));
	ASSERT_EQ(0, run_in(below("/maker"), make_cgroup, below("/maker/app/free")));
	ASSERT_EQ(0, run_in(below("/maker"), make_cgroup, below("/maker/trusted-forged")));

	/* It is not excepted. */
	EXPECT_EQ(EACCES, tries_secret("/maker/app/free"));
	/* It takes on the restrictions of its name, but not the standing. */
	EXPECT_EQ(EACCES, run_in(below("/maker/trusted-forged"), decoy_read, SCENE "/third"));
	EXPECT_EQ(0, run_in(below("/maker"), decoy_read, SCENE "/third"));
	EXPECT_EQ(EPERM, signals("/watcher", "/maker/trusted-forged"));
	EXPECT_EQ(0, signals("/watcher", "/maker/trusted-real"));

	cgroup_remove(below("/maker/app/free"));
	EXPECT_EQ(0, tries_secret("/maker/app/free"));
	log_read();
	EXPECT_TRUE(was_denied("app", "/maker/app"));
	EXPECT_TRUE(
	        log_has((struct record){.cgroup = below("/watcher"), .verb = "signal", .verdict = "denied"}));
}

SCENE_TEST(enforcement_outlives_the_command)
{
	struct worker worker = worker_start(below("/app"));
	int status;

	policy_apply(document("app", "{cgroups: ~/app}", DENY_SECRET));
	must(unlink(POLICY_FILE));
	shell_status(&status, "pgrep --exact paddock");
	EXPECT_EQ(1, status);
	EXPECT_EQ(EACCES, worker_do(worker, decoy_read, SECRET));
	EXPECT_EQ(0, worker_do(worker, decoy_read, OPEN));
	policy_remove();
	EXPECT_EQ(0, worker_do(worker, decoy_read, SECRET));
	log_read();
	EXPECT_TRUE(was_denied("app", "/app"));
}

TEST_HARNESS_MAIN
