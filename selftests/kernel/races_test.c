// SPDX-License-Identifier: GPL-2.0-only
/*
 * An outsider keeps a decoy moving between names that are all denied, but whose pieces can be mixed into one
 * that is not. The decoy must never open, and a file that stays put must always.
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <time.h>

#include "selftests/kernel/support/scene.h"

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness makes each check a `for` with an empty body */

#define LEAST_SECONDS 3
#define LEAST_ROUNDS 100
#define LEAST_TRIES 1000
/* Depth makes each walk longer, and so easier to interrupt. */
#define DECOY "1/2/3/4/file"
/* Too long to be stored inside a dentry. */
#define LONG "y-with-a-name-that-the-kernel-has-to-keep-elsewhere"

#define RULES \
	"default: allow\ndeny:\n  read:\n" \
	"    - " SCENE "/a/x/**\n" \
	"    - " SCENE "/b/" LONG "/**\n" \
	"    - " SCENE "/outer-denied/**\n" \
	"    - " SCENE "/*/inner-denied/**\n"

struct tally {
	long tries, wrong;
	int last_wrong;
};

static volatile struct {
	bool stop;
	struct tally opened, changed, allowed;
} * race;

static int moving_directory, moving_file;

static int keep_trying(volatile struct tally *tally, action_fn *action, const char *path, int expected)
{
	while (!race->stop) {
		int result = action(path);

		if (result != expected) {
			tally->wrong++;
			tally->last_wrong = result;
		}
		tally->tries++;
	}
	return 0;
}

static int read_below_decoy(const char *path)
{
	return decoy_read_from(openat(moving_directory, path, O_RDONLY));
}

/* An open first waits for any mount change to end. This has no path to look up, and so meets one halfway. */
static int change_decoy(const char *unused)
{
	return error_of(fchmod(moving_file, 0666));
}

static int open_denied(const char *path)
{
	return keep_trying(&race->opened, read_below_decoy, path, EACCES);
}

static int change_denied(const char *unused)
{
	cpu_pin(1);
	return keep_trying(&race->changed, change_decoy, NULL, EACCES);
}

static int open_allowed(const char *path)
{
	return keep_trying(&race->allowed, decoy_read, path, 0);
}

static bool tried_enough(void)
{
	return race->opened.tries >= LEAST_TRIES && race->changed.tries >= LEAST_TRIES &&
	       race->allowed.tries >= LEAST_TRIES;
}

static bool never_wrong(const char *what, const volatile struct tally *tally)
{
	printf("# %s: %ld tries, %ld wrong%s%s\n", what, tally->tries, tally->wrong,
	       tally->wrong ? ", lastly " : "", tally->wrong ? result_name(tally->last_wrong) : "");
	return !tally->wrong;
}

static void run_race(struct __test_metadata *_metadata, const char *start, void (*one_round)(void))
{
	long rounds = 0;

	ASSERT_NE(NULL, strstr(shell("cat /proc/cmdline"), "preempt=full"));
	race = mmap(NULL, sizeof(*race), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, race);
	file_make(text_of("%s/" DECOY, start), DECOY_TEXT);
	moving_directory = must(open(start, O_PATH));
	moving_file = must(openat(moving_directory, DECOY, O_RDONLY));
	policy_apply(document("app", "{cgroups: ~/*}", RULES));
	pid_t opener = child_start(below("/denied"), open_denied, DECOY);
	pid_t changer = child_start(below("/denied"), change_denied, NULL);
	pid_t bystander = child_start(below("/allowed"), open_allowed, OPEN);

	cpu_pin(0);
	for (time_t end = time(NULL) + LEAST_SECONDS;
	     time(NULL) < end || rounds < LEAST_ROUNDS || !tried_enough(); rounds++) {
		one_round();
		must_hold(read_below_decoy(DECOY) == 0 && change_decoy(NULL) == 0);
		/* Each waking preempts a reader, wherever it is. */
		if (rounds % 4 == 0)
			usleep(1);
	}
	race->stop = true;
	EXPECT_EQ(0, child_wait(opener));
	EXPECT_EQ(0, child_wait(changer));
	EXPECT_EQ(0, child_wait(bystander));
	printf("# %ld rounds\n", rounds);
	EXPECT_TRUE(never_wrong("opening the decoy", &race->opened));
	EXPECT_TRUE(never_wrong("changing the decoy", &race->changed));
	EXPECT_TRUE(never_wrong("opening the allowed file", &race->allowed));
	log_read();
	EXPECT_TRUE(log_has(
	        (struct record){.cgroup = below("/denied"), .verb = "read", .rule = POLICY_FILE ":*"}));
	EXPECT_TRUE(log_lacks((struct record){.cgroup = below("/allowed")}));
}

static void change_name_and_parent(void)
{
	must(rename(SCENE "/a/x", SCENE "/b/" LONG));
	must(rename(SCENE "/b/" LONG, SCENE "/a/x"));
}

SCENE_TEST(one_rename)
{
	directory_make(SCENE "/b");
	run_race(_metadata, SCENE "/a/x", change_name_and_parent);
}

static void change_two_levels(void)
{
	must(rename(SCENE "/outer-denied/inner", SCENE "/outer-denied/inner-denied"));
	must(rename(SCENE "/outer-denied", SCENE "/outer"));
	sched_yield();
	must(rename(SCENE "/outer", SCENE "/outer-denied"));
	must(rename(SCENE "/outer-denied/inner-denied", SCENE "/outer-denied/inner"));
}

SCENE_TEST(renames_at_two_levels)
{
	run_race(_metadata, SCENE "/outer-denied/inner", change_two_levels);
}

SCENE_TEST(renames_above_a_mount)
{
	mount_new("tmpfs", SCENE "/outer-denied/inner/volume", NULL);
	run_race(_metadata, SCENE "/outer-denied/inner/volume", change_two_levels);
}

/* Halfway through a move, the mount is its own parent, as the top of a tree is. */
static void move_mount_only(void)
{
	for (int i = 0; i < 10; i++) {
		must(mount(SCENE "/a/x", SCENE "/b/" LONG, NULL, MS_MOVE, NULL));
		must(mount(SCENE "/b/" LONG, SCENE "/a/x", NULL, MS_MOVE, NULL));
	}
}

static void change_mounts(void)
{
	must(mount(SCENE "/a/x", SCENE "/b/" LONG, NULL, MS_MOVE, NULL));
	mount_bind(SCENE "/b/" LONG, SCENE "/passing");
	must(mount(SCENE "/b/" LONG, SCENE "/a/x", NULL, MS_MOVE, NULL));
	must(umount2(SCENE "/passing", MNT_DETACH));
}

static void mount_both_parents(void)
{
	mount_new("tmpfs", SCENE "/a", NULL);
	mount_new("tmpfs", SCENE "/b", NULL);
	mount_new("tmpfs", SCENE "/a/x", NULL);
	directory_make(SCENE "/b/" LONG);
}

SCENE_TEST(mount_moves)
{
	mount_both_parents();
	run_race(_metadata, SCENE "/a/x", move_mount_only);
}

SCENE_TEST(mount_changes)
{
	mount_both_parents();
	run_race(_metadata, SCENE "/a/x", change_mounts);
}

static int keep_touching(const char *path)
{
	int fd = must(open(path, O_RDONLY));

	cpu_pin(0);
	for (time_t end = time(NULL) + LEAST_SECONDS; time(NULL) < end;)
		if (futimens(fd, NULL) < 0 || utimensat(AT_FDCWD, path, NULL, 0) < 0)
			return errno;
	return 0;
}

/* The hook for times learns its mount from a tracing program, which is skipped while another task is
 * preempted in it. */
SCENE_TEST(times_under_contention)
{
	pid_t rivals[3];

	policy_apply(document("app", "{cgroups: ~/*}", DENY_SECRET));
	for (int i = 0; i < 3; i++)
		rivals[i] = child_start(below("/allowed"), keep_touching, OPEN);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(0, child_wait(rivals[i]));
	}
	EXPECT_EQ(EACCES, run_in(below("/denied"), decoy_read, SECRET));
	log_read();
	EXPECT_TRUE(log_lacks((struct record){.cgroup = below("/allowed")}));
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
