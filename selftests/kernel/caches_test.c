// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel remembers where each mount stands in a boundary's rules, and which boundaries each cgroup is
 * under. Every case gets an answer remembered, changes what it rests on, and asks again, in both directions.
 */
#include <sys/mount.h>
#include <sys/syscall.h>

#include "selftests/kernel/support/scene.h"

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness makes each check a `for` with an empty body */

#define KEPT "/srv/decoy-caches"
#define IN_OPEN SCENE "/open/up/volume"
#define IN_SECRET SCENE "/secret/up/volume"

static int held_directory;

/* Twice, so that the second answer comes from what the first left behind. */
static int read_twice(const char *path)
{
	int first = decoy_read_from(openat(held_directory, path, O_RDONLY));

	must_hold(decoy_read_from(openat(held_directory, path, O_RDONLY)) == first);
	return first;
}

static void volume_make(const char *path)
{
	mount_new("tmpfs", path, NULL);
	file_make(text_of("%s/file", path), DECOY_TEXT);
	held_directory = must(open(path, O_PATH));
}

static int mount_elsewhere(const char *path)
{
	mounts_unshare();
	mount_new("tmpfs", path, NULL);
	return 0;
}

/*
 * Attaching a mount makes both its root and its destination mount points, which counts as a rename. This does
 * that beforehand, so that only mounts change later.
 */
static void mount_point_keep(const char *path)
{
	must_hold(worker_do(worker_start(below("/outside")), mount_elsewhere, path) == 0);
}

static int reads(struct worker worker)
{
	return worker_do(worker, read_twice, "file");
}

static bool was_denied(const char *cgroup, const char *object)
{
	log_read();
	return log_has((struct record){
	        .verdict = "denied", .cgroup = below(cgroup), .verb = "read", .object = object});
}

static struct worker app_beside(const char *volume)
{
	volume_make(volume);
	policy_apply(document("app", "{cgroups: ~/app}", DENY_SECRET));
	return worker_start(below("/app"));
}

SCENE_TEST(mount_after_rename_above_it)
{
	struct worker app = app_beside(IN_OPEN);

	EXPECT_EQ(0, reads(app));
	must(rename(SCENE "/open/up", SCENE "/secret/up"));
	EXPECT_EQ(EACCES, reads(app));
	must(rename(SCENE "/secret", SCENE "/other"));
	EXPECT_EQ(0, reads(app));
	must(renameat2(AT_FDCWD, SCENE "/other", AT_FDCWD, SCENE "/open", RENAME_EXCHANGE));
	must(mkdir(SCENE "/secret", 0777));
	EXPECT_EQ(0, reads(app));
	must(renameat2(AT_FDCWD, SCENE "/secret", AT_FDCWD, SCENE "/open", RENAME_EXCHANGE));
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_TRUE(was_denied("/app", IN_SECRET "/file"));
}

SCENE_TEST(mount_after_rename_two_mounts_up)
{
	mount_new("tmpfs", IN_OPEN, NULL);
	struct worker app = app_beside(IN_OPEN "/inner");

	EXPECT_EQ(0, reads(app));
	must(rename(SCENE "/open/up", SCENE "/secret/up"));
	EXPECT_EQ(EACCES, reads(app));
	must(rename(SCENE "/secret/up", SCENE "/open/up"));
	EXPECT_EQ(0, reads(app));
	EXPECT_TRUE(was_denied("/app", IN_SECRET "/inner/file"));
}

SCENE_TEST(mount_after_rename_at_any_height)
{
	const char *above = SCENE "/d/d/d/d/d/d/d/d/d/d/d/d/d/d/d/d/d/d/d/d";

	volume_make(text_of("%s/volume", above));
	policy_apply(
	        document("app", "{cgroups: ~/app}", "default: allow\ndeny:\n  read: " SCENE "/**/x/**\n"));
	struct worker app = worker_start(below("/app"));

	for (int length = strlen(above); length > (int)strlen(SCENE); length -= strlen("/d")) {
		const char *allowed = text_of("%.*s", length, above),
		           *denied = text_of("%.*sx", length - 1, above);

		EXPECT_EQ(0, reads(app));
		must(rename(allowed, denied));
		EXPECT_EQ(EACCES, reads(app));
		must(rename(denied, allowed));
	}
	EXPECT_TRUE(was_denied("/app", SCENE "/x/*/volume/file"));
}

/* `host` and `fs` rules know a bind mount by where its source is now. Its mount point stays as it was. */
SCENE_TEST(mount_after_rename_of_its_source)
{
	file_make(KEPT "/open/source/file", DECOY_TEXT);
	mount_bind(KEPT "/open/source", IN_OPEN);
	held_directory = must(open(IN_OPEN, O_PATH));
	policy_apply(text_of("%s%s",
	                     document("by-host", "{cgroups: ~/by-host}",
	                              "default: allow\ndeny:\n  read: host " KEPT "/secret/**\n"),
	                     document("by-type", "{cgroups: ~/by-type}",
	                              "default: allow\ndeny:\n  read: fs ext4 " KEPT "/secret/**\n")));
	struct worker by_host = worker_start(below("/by-host")), by_type = worker_start(below("/by-type"));

	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(0, reads(by_host));
		EXPECT_EQ(0, reads(by_type));
		must(rename(KEPT "/open", KEPT "/secret"));
		EXPECT_EQ(EACCES, reads(by_host));
		EXPECT_EQ(EACCES, reads(by_type));
		must(rename(KEPT "/secret", KEPT "/open"));
	}
	tree_remove(KEPT);
	EXPECT_TRUE(was_denied("/by-host", IN_OPEN "/file"));
}

static int enter_new_namespace(const char *unused)
{
	mounts_unshare();
	held_directory = must(open(IN_OPEN, O_PATH));
	return 0;
}

static int pivot_to_scene(const char *unused)
{
	must(chdir(SCENE));
	return error_of(syscall(SYS_pivot_root, ".", "secret"));
}

SCENE_TEST(mount_after_pivot_root)
{
	volume_make(IN_OPEN);
	policy_apply(document(
	        "app", "{cgroups: ~/app}",
	        "default: allow\ndeny:\n  read: /open/**\nwaive: {mounts: a test, privileges: a test}\n"));
	struct worker app = worker_start(below("/app"));

	mount_point_keep(SCENE "/secret");
	ASSERT_EQ(0, worker_do(app, enter_new_namespace, ""));
	EXPECT_EQ(0, reads(app));
	ASSERT_EQ(0, worker_do(app, pivot_to_scene, ""));
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_TRUE(was_denied("/app", "/open/up/volume/file"));
}

static int hold_kept_in_new_namespace(const char *unused)
{
	mounts_unshare();
	held_directory = must(open(KEPT, O_PATH));
	return 0;
}

static int detach(const char *path)
{
	return error_of(umount2(path, MNT_DETACH));
}

/* It holds a directory of the root mount, whose place is found by a route of its own. */
static struct worker app_on_root(void)
{
	struct worker app = worker_start(below("/app"));

	file_make(KEPT "/file", DECOY_TEXT);
	mount_point_keep(SCENE "/secret");
	must_hold(worker_do(app, hold_kept_in_new_namespace, "") == 0);
	policy_apply(document(
	        "app", "{cgroups: ~/app}",
	        "default: allow\ndeny:\n  read: [/secret/**, /open/**]\nwaive: {mounts: a test, privileges: a test}\n"));
	return app;
}

SCENE_TEST(mount_at_the_root_after_pivot_root)
{
	struct worker app = app_on_root();

	EXPECT_EQ(0, reads(app));
	EXPECT_EQ(0, worker_do(app, read_twice, OPEN));
	ASSERT_EQ(0, worker_do(app, pivot_to_scene, ""));
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_EQ(EACCES, worker_do(app, read_twice, "/open/file"));
	tree_remove(KEPT);
	EXPECT_TRUE(was_denied("/app", "/secret" KEPT "/file"));
}

SCENE_TEST(mount_at_the_root_after_lazy_detach)
{
	struct worker app = app_on_root();

	EXPECT_EQ(0, reads(app));
	ASSERT_EQ(0, worker_do(app, detach, "/"));
	EXPECT_EQ(EACCES, reads(app));
	tree_remove(KEPT);
	EXPECT_TRUE(was_denied("/app", "foreign*"));
}

static int take_as_root(const char *path)
{
	mounts_unshare();
	root_pivot(path);
	return 0;
}

/* A whole file system as the root, one that is known by its root_generation too, and a directory of one. */
SCENE_TEST(mount_at_the_root_keeps_its_other_names)
{
	static const char *const roots[][2] = {{"/dev/shm", KEPT}, {KEPT, ""}};

	for (size_t i = 0; i < sizeof(roots) / sizeof(*roots); i++) {
		const char *inside = roots[i][1], *outside = text_of("%s%s", roots[i][0], inside);
		struct worker app = worker_start(below(text_of("/app-%zu", i)));

		file_make(text_of("%s/open", outside), DECOY_TEXT);
		file_make(text_of("%s/by-host", outside), DECOY_TEXT);
		file_make(text_of("%s/by-type", outside), DECOY_TEXT);
		ASSERT_EQ(0, worker_do(app, take_as_root, roots[i][0]));
		policy_apply(document("app", text_of("{cgroups: ~/app-%zu}", i),
		                      text_of("default: allow\ndeny:\n  read:\n    - host %s/by-host\n"
		                              "    - fs %s " KEPT "/by-type\n",
		                              outside, i ? "ext4" : "tmpfs")));
		EXPECT_EQ(0, worker_do(app, read_twice, text_of("%s/open", inside)));
		EXPECT_EQ(EACCES, worker_do(app, read_twice, text_of("%s/by-host", inside)));
		EXPECT_EQ(EACCES, worker_do(app, read_twice, text_of("%s/by-type", inside)));
		tree_remove(outside);
	}
}

/* Removing a directory detaches what other namespaces have mounted on it. */
SCENE_TEST(mount_after_losing_its_mount_point)
{
	volume_make(IN_OPEN);
	struct worker app = worker_start(below("/app"));

	ASSERT_EQ(0, worker_do(app, enter_new_namespace, ""));
	must(umount2(IN_OPEN, MNT_DETACH));
	policy_apply(document("app", "{cgroups: ~/app}", DENY_SECRET));
	EXPECT_EQ(0, reads(app));
	must(rmdir(IN_OPEN));
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_TRUE(was_denied("/app", "foreign*"));
}

SCENE_TEST(mount_after_move)
{
	mount_new("tmpfs", IN_OPEN, NULL);
	struct worker app = app_beside(IN_OPEN "/inner");

	mount_point_keep(IN_SECRET);
	mount_point_keep(IN_OPEN "/inner");
	mount_point_keep(IN_OPEN);
	EXPECT_EQ(0, reads(app));
	must(mount(IN_OPEN "/inner", IN_SECRET, NULL, MS_MOVE, NULL));
	EXPECT_EQ(EACCES, reads(app));
	must(mount(IN_SECRET, IN_OPEN "/inner", NULL, MS_MOVE, NULL));
	EXPECT_EQ(0, reads(app));
	/* Its parent, this time. */
	must(mount(IN_OPEN, IN_SECRET, NULL, MS_MOVE, NULL));
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_TRUE(was_denied("/app", IN_SECRET "/inner/file"));
}

SCENE_TEST(mount_after_lazy_detach)
{
	struct worker app = app_beside(IN_OPEN);

	EXPECT_EQ(0, reads(app));
	must(umount2(IN_OPEN, MNT_DETACH));
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_EQ(0, read_twice("file"));
	EXPECT_TRUE(was_denied("/app", "foreign*"));
}

/* The kernel soon hands a freed mount's memory to a new one. */
SCENE_TEST(mount_at_a_reused_address)
{
	policy_apply(document("app", "{cgroups: ~/app}", DENY_SECRET));
	struct worker app = worker_start(below("/app"));

	file_make(SCENE "/source/file", DECOY_TEXT);
	mount_point_keep(SCENE "/source");
	mount_point_keep(IN_OPEN);
	mount_point_keep(IN_SECRET);
	for (int round = 0; round < 40; round++) {
		const char *place = round % 3 ? IN_OPEN : IN_SECRET;

		mount_bind(SCENE "/source", place);
		EXPECT_EQ(round % 3 ? 0 : EACCES, worker_do(app, read_twice, text_of("%s/file", place)));
		must(umount(place));
	}
	EXPECT_TRUE(was_denied("/app", IN_SECRET "/file"));
}

/* The policies differ in one name of the same length, so that their tables look alike. */
SCENE_TEST(mount_after_new_policy)
{
	const char *strict = document("app", "{cgroups: ~/app}", DENY_SECRET);
	const char *lax =
	        document("app", "{cgroups: ~/app}", "default: allow\ndeny:\n  read: " SCENE "/sekret/**\n");
	struct worker app = app_beside(IN_SECRET);

	EXPECT_EQ(EACCES, reads(app));
	policy_apply(lax);
	EXPECT_EQ(0, reads(app));
	/* Twice, so that the new tables are in the slot that the remembered ones had. */
	policy_apply(document("app", "{cgroups: ~/app}", "default: allow\n"));
	policy_apply(strict);
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_TRUE(was_denied("/app", IN_SECRET "/file"));
}

static int leave_volume_behind(const char *unused)
{
	mounts_unshare();
	return 0;
}

static int move_volume_to(const char *place)
{
	return error_of(mount(IN_OPEN, place, NULL, MS_MOVE, NULL));
}

SCENE_TEST(mount_across_namespaces)
{
	volume_make(IN_OPEN);
	directory_make(IN_SECRET);
	struct worker here = worker_start(below("/app")), there = worker_start(below("/app"));
	struct worker moved = worker_start(below("/app"));

	ASSERT_EQ(0, worker_do(there, leave_volume_behind, ""));
	ASSERT_EQ(0, worker_do(moved, enter_new_namespace, ""));
	ASSERT_EQ(0, worker_do(moved, move_volume_to, IN_SECRET));
	policy_apply(document("app", "{cgroups: ~/app}", DENY_SECRET));
	for (int round = 0; round < 2; round++) {
		/* The very same mount: at home for one, and foreign for the other. */
		EXPECT_EQ(0, reads(here));
		EXPECT_EQ(EACCES, reads(there));
		/* The same file, through each namespace's own copy of the mount. */
		EXPECT_EQ(0, worker_do(there, read_twice, IN_OPEN "/file"));
		EXPECT_EQ(EACCES, worker_do(moved, read_twice, IN_SECRET "/file"));
	}
	EXPECT_TRUE(was_denied("/app", "foreign*"));
	EXPECT_TRUE(log_has((struct record){.cgroup = below("/app"), .object = IN_SECRET "/file"}));
}

static int leave_namespace_alive(const char *unused)
{
	must(open("/proc/self/ns/mnt", O_RDONLY));
	return leave_volume_behind(unused);
}

/* Neither namespace has seen a mount, so only their identities tell them apart. */
SCENE_TEST(mount_across_untouched_namespaces)
{
	volume_make(IN_OPEN);
	struct worker app = worker_start(below("/app"));

	ASSERT_EQ(0, worker_do(app, enter_new_namespace, ""));
	policy_apply(document("app", "{cgroups: ~/app}",
	                      DENY_SECRET "waive: {mounts: to unshare, privileges: to unshare}\n"));
	EXPECT_EQ(0, reads(app));
	ASSERT_EQ(0, worker_do(app, leave_namespace_alive, ""));
	EXPECT_EQ(EACCES, reads(app));
	EXPECT_TRUE(was_denied("/app", "foreign*"));
}

SCENE_TEST(mount_across_boundaries)
{
	volume_make(IN_SECRET);
	policy_apply(text_of("%s%s", document("strict", "{cgroups: [~/strict, ~/lax/strict]}", DENY_SECRET),
	                     document("lax", "{cgroups: [~/lax, ~/strict/lax]}",
	                              "default: allow\ndeny:\n  read: " SCENE "/sekret/**\n")));
	struct worker lax = worker_start(below("/lax")), strict = worker_start(below("/strict"));
	struct worker narrowed = worker_start(below("/lax/strict")),
	              nested = worker_start(below("/strict/lax"));

	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(0, reads(lax));
		EXPECT_EQ(EACCES, reads(strict));
		EXPECT_EQ(0, reads(lax));
		EXPECT_EQ(EACCES, reads(narrowed));
		EXPECT_EQ(EACCES, reads(nested));
	}
	EXPECT_TRUE(was_denied("/lax/strict", IN_SECRET "/file"));
}

SCENE_TEST(cgroup_after_new_policy)
{
	volume_make(IN_SECRET);
	struct worker one = worker_start(below("/one/child")), two = worker_start(below("/two/child"));

	policy_apply(document("app", "{cgroups: ~/one}", DENY_SECRET));
	EXPECT_EQ(EACCES, reads(one));
	EXPECT_EQ(0, reads(two));
	policy_apply(document("app", "{cgroups: ~/two}", DENY_SECRET));
	EXPECT_EQ(0, reads(one));
	EXPECT_EQ(EACCES, reads(two));
	policy_remove();
	policy_apply(document("app", "{cgroups: ~/one}", DENY_SECRET));
	EXPECT_EQ(EACCES, reads(one));
	EXPECT_EQ(0, reads(two));
	EXPECT_TRUE(was_denied("/two", IN_SECRET "/file"));
}

SCENE_TEST(cgroup_after_binding)
{
	volume_make(IN_SECRET);
	policy_apply(text_of("%s%s", document("lax", "{cgroups: ~/held}", "default: allow\n"),
	                     document("app", "", DENY_SECRET)));
	struct worker outsider = worker_start(below("/free/child")),
	              held = worker_start(below("/held/child"));

	EXPECT_EQ(0, reads(outsider));
	shell("paddock bind app %s", below("/free"));
	EXPECT_EQ(EACCES, reads(outsider));
	EXPECT_EQ(0, reads(held));
	shell("paddock bind app %s", below("/held/child"));
	EXPECT_EQ(EACCES, reads(held));
	EXPECT_TRUE(was_denied("/free", IN_SECRET "/file"));
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
