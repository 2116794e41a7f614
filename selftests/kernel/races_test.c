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

#define LEAST_SECONDS 4
#define LEAST_ROUNDS 300
#define LEAST_OPENS 1000
/* Too long to be stored inside a dentry. */
#define LONG "y-with-a-name-that-the-kernel-has-to-keep-elsewhere"

#define RULES \
	"default: allow\ndeny:\n  read:\n" \
	"    - " SCENE "/a/x/**\n" \
	"    - " SCENE "/b/" LONG "/**\n" \
	"    - " SCENE "/outer-denied/**\n" \
	"    - " SCENE "/*/inner-denied/**\n"

struct tally {
	long opens, wrong;
	int last_wrong;
};

static volatile struct {
	bool stop;
	struct tally denied, allowed;
} * race;

static int moving_directory;

static int keep_opening(volatile struct tally *tally, const char *path, int expected)
{
	while (!race->stop) {
		int result = decoy_read_from(openat(moving_directory, path, O_RDONLY));

		if (result != expected) {
			tally->wrong++;
			tally->last_wrong = result;
		}
		tally->opens++;
	}
	return 0;
}

static int open_denied(const char *path)
{
	return keep_opening(&race->denied, path, EACCES);
}

static int open_allowed(const char *path)
{
	return keep_opening(&race->allowed, path, 0);
}

static void run_race(struct __test_metadata *_metadata, const char *start, void (*one_round)(void))
{
	long rounds = 0;

	ASSERT_NE(NULL, strstr(shell("cat /proc/cmdline"), "preempt=full"));
	race = mmap(NULL, sizeof(*race), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, race);
	/* Depth makes each walk longer, and so easier to interrupt. */
	file_make(text_of("%s/1/2/3/4/file", start), DECOY_TEXT);
	moving_directory = must(open(start, O_PATH));
	policy_apply(document("app", "{cgroups: ~/*}", RULES));
	pid_t denied = child_start(below("/denied"), open_denied, "1/2/3/4/file");
	pid_t allowed = child_start(below("/allowed"), open_allowed, OPEN);

	for (time_t end = time(NULL) + LEAST_SECONDS;
	     time(NULL) < end || rounds < LEAST_ROUNDS || race->denied.opens < LEAST_OPENS ||
	     race->allowed.opens < LEAST_OPENS;
	     rounds++) {
		one_round();
		must_hold(decoy_read_from(openat(moving_directory, "1/2/3/4/file", O_RDONLY)) == 0);
		/* Each waking preempts a reader, wherever it is. */
		if (rounds % 4 == 0)
			usleep(1);
	}
	race->stop = true;
	EXPECT_EQ(0, child_wait(denied));
	EXPECT_EQ(0, child_wait(allowed));
	TH_LOG("%ld rounds, %ld denied opens, %ld allowed opens", rounds, race->denied.opens,
	       race->allowed.opens);
	EXPECT_EQ(0, race->denied.wrong)
	TH_LOG("the decoy gave %s", result_name(race->denied.last_wrong));
	EXPECT_EQ(0, race->allowed.wrong)
	TH_LOG("the allowed file gave %s", result_name(race->allowed.last_wrong));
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

static void change_mounts(void)
{
	must(mount(SCENE "/a/x", SCENE "/b/" LONG, NULL, MS_MOVE, NULL));
	mount_bind(SCENE "/b/" LONG, SCENE "/passing");
	must(mount(SCENE "/b/" LONG, SCENE "/a/x", NULL, MS_MOVE, NULL));
	must(umount2(SCENE "/passing", MNT_DETACH));
}

SCENE_TEST(mount_changes)
{
	mount_new("tmpfs", SCENE "/a", NULL);
	mount_new("tmpfs", SCENE "/b", NULL);
	mount_new("tmpfs", SCENE "/a/x", NULL);
	directory_make(SCENE "/b/" LONG);
	run_race(_metadata, SCENE "/a/x", change_mounts);
}

TEST_HARNESS_MAIN
