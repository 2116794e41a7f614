// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random boundaries get the same verdicts from the kernel as from the naive matcher. The scenes between them
 * take each way by which a check can be allowed: cached or not, fast or full, under both sets of programs.
 */
#include "selftests/kernel/support/product.h"
#include "selftests/kernel/support/sockets.h"
#include "selftests/reference/reference.h"

#include <arpa/inet.h>
#include <grp.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <sys/timerfd.h>

#include "kselftest_harness.h"

#define SCENES 20
#define MOST_STACKED 3
#define OBJECTS 64
#define MOST_DESCRIPTORS (SCENES * OBJECTS + 64)
#define TOP "/srv/property"
#define CGROUPS "/property"
#define TOO_DEEP_FOR_THE_FAST_PATH "/1/2/3/4/5/6/7/8/9/10"
/* No driver has a greater major number. */
#define LAST_REAL_MAJOR 511
#define NEEDS_EXTENDED_PROGRAMS "---\nversion: 2\nboundary: extended\nallow: {read: personal /nowhere}\n"

/* Each has a call that needs it and nothing else. A guard denies the last, and no rule names that one. */
static const unsigned capabilities[] = {CAP_SETGID, CAP_SETPCAP, CAP_WAKE_ALARM, CAP_SYS_PACCT};
/* Those, and their neighbours by number that no guard denies. */
#define NAMED_CAPABILITIES (0x1fULL << CAP_KILL | 0x3ULL << CAP_WAKE_ALARM)
#define CAPABILITY_TALLY (NODE + 1)

enum place {
	ON_ROOT_MOUNT,
	ON_BIND_MOUNT,
	ON_OWN_FILE_SYSTEM,
	DEEP_DOWN,
	PLACES,
};

struct scene {
	struct boundary stack[MOST_STACKED];
	size_t stacked;
	const char *root, *text, *cgroup;
	struct object objects[OBJECTS];
	int descriptors[OBJECTS]; /* of files, opened outside, so that mapping one asks nothing but `load` */
	size_t object_count;
};

static struct scene scenes[SCENES];
static const struct scene *current;
/* Shared with the tasks that make the checks. */
static struct tally {
	size_t allowed, denied;
} * tallies;

/* Returns -1 if an earlier file has that name, or is in the way. */
static int make_file(const struct object *object)
{
	char *path = joined("%s", object->name);
	int fd;

	for (char *slash = path + strlen(TOP); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0755);
	}
	fd = open(path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0777);
	must_hold(fd >= 0 || errno == EEXIST || errno == ENOTDIR || errno == ENAMETOOLONG);
	if (fd < 0)
		return -1;
	/* For a file that is not text, each exec would have the kernel look for a module. */
	must_hold(!file_write(path, DECOY_TEXT));
	must(fchown(fd, object->owned ? 0 : TESTER, 0));
	return fd;
}

static const char *node_path(size_t index)
{
	return joined("%s-node-%zu", current->root, index);
}

/* Some of the rules for files name them by the other two views. */
static void choose_rules(struct boundary *boundary, const char *root, enum place place)
{
	size_t file_rules;

	do {
		random_rules(boundary, root);
		file_rules = 0;
		for (size_t i = 0; i < boundary->rule_count; i++)
			file_rules += boundary->rules[i].like.verb <= EXECUTE;
	} while (file_rules < 6 || file_rules > 16);
	for (enum effect effect = 0; effect < EFFECTS; effect++) {
		boundary->capabilities[effect] = 0;
		for (unsigned number = 0; number <= CAP_LAST_CAP; number++)
			boundary->capabilities[effect] |= (uint64_t)!below(effect == ALLOW ? 2 : 5) << number;
		boundary->capabilities[effect] &= NAMED_CAPABILITIES;
	}
	for (struct rule *rule = boundary->rules; rule < boundary->rules + boundary->rule_count; rule++) {
		if (rule->like.sort != PATH || rule->like.verb > EXECUTE || rule->like.owned || below(2))
			continue;
		if (place == ON_OWN_FILE_SYSTEM && below(2))
			rule->spelling = joined("fs tmpfs %s", rule->glob + strlen(root));
		else if (rule->effect != ALLOW)
			rule->spelling = joined("host %s", rule->glob);
	}
}

/* Returns false if no call can be made on it. */
static bool prepare(const struct object *object, size_t index, int *descriptor)
{
	if (object->sort == PATH)
		return (*descriptor = make_file(object)) >= 0;
	if (object->sort == INET)
		return object->verb == CONNECT;
	if (object->sort != NODE || object->major <= LAST_REAL_MAJOR || object->access == MAKE_NODE)
		return false;
	must(mknod(node_path(index), (object->block ? S_IFBLK : S_IFCHR) | 0666,
	           makedev(object->major, object->minor)));
	return true;
}

static void set_scene(struct scene *scene, int number)
{
	enum place place = number % PLACES;

	current = scene;
	scene->root = joined(TOP "/%d%s", number, place == DEEP_DOWN ? TOO_DEEP_FOR_THE_FAST_PATH : "");
	scene->cgroup = joined(CGROUPS "/%d", number);
	scene->stacked = (const size_t[]){1, 1, 1, 2, MOST_STACKED}[number / PLACES];
	scene->text = "";
	directory_make(scene->root);
	if (place == ON_BIND_MOUNT)
		mount_bind(scene->root, scene->root);
	else if (place == ON_OWN_FILE_SYSTEM)
		mount_new("tmpfs", scene->root, NULL);
	for (size_t i = 0; i < scene->stacked; i++) {
		const char *head = joined("boundary: property-%d-%zu\nselect: {cgroups: %s}\n", number, i,
		                          scene->cgroup);

		choose_rules(&scene->stack[i], scene->root, place);
		/* Otherwise a stack would allow next to nothing. */
		scene->stack[i].default_allow |= i > 0;
		scene->text = joined("%s---\n%s", scene->text, boundary_text(&scene->stack[i], head, true));
	}
	for (int tries = 0; tries < 4 * OBJECTS && scene->object_count < OBJECTS; tries++) {
		size_t index = scene->object_count;

		scene->objects[index] = random_object(&scene->stack[below(scene->stacked)], scene->root);
		scene->object_count += prepare(&scene->objects[index], index, &scene->descriptors[index]);
	}
}

static bool mismatch(const char *object, const char *call, int result, bool confined)
{
	dprintf(STDOUT_FILENO, "# SEED=%" PRIu64 ": %s, by %s, gave %s under\n%s", first_seed(), object, call,
	        result_name(result), confined ? current->text : "no boundary\n");
	return false;
}

static bool holds(const struct object *object, const char *call, int result, bool confined)
{
	bool allowed = true;

	for (size_t i = 0; confined && i < current->stacked; i++)
		allowed &= naive_allows(&current->stack[i], object);
	tallies[object->sort].allowed += confined && allowed;
	tallies[object->sort].denied += !allowed;
	return result == (allowed ? 0 : EACCES) || mismatch(object_text(object), call, result, confined);
}

/* 0, or the errno of a call that does not give `expected` once it is allowed. */
static int error_but(int expected, long result)
{
	return result < 0 && errno != expected ? errno : 0;
}

static int open_and_close(const char *path, int flags)
{
	int fd = open(path, flags, 0777);

	return fd < 0 ? -1 : close(fd);
}

static int use_file(const struct object *object, int descriptor)
{
	void *code;

	/* The files are not programs, which the kernel finds out only once it may run them. */
	if (object->verb == EXECUTE)
		return error_but(ENOEXEC, execve(object->name, (char *[]){"file", NULL}, (char *[]){NULL}));
	if (object->verb != LOAD)
		return error_of(open_and_close(object->name, object->verb == READ ? O_RDONLY : O_WRONLY));
	code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0);
	return code == MAP_FAILED ? errno : munmap(code, 1);
}

static bool try_file(struct object object, int descriptor, bool confined)
{
	bool held = true;

	for (object.verb = READ; object.verb <= EXECUTE; object.verb++)
		held &= holds(&object, "its own call", use_file(&object, descriptor), confined);
	return held;
}

static bool try_address(const struct object *object, bool confined)
{
	char address[INET6_ADDRSTRLEN];
	struct endpoint to;
	bool held;
	int fd;

	inet_ntop(object->version == 6 ? AF_INET6 : AF_INET, object->address, address, sizeof(address));
	to = endpoint_of(joined("%s %s %u", object->udp ? "udp" : "tcp", address, object->port));
	fd = endpoint_socket(&to);
	/* Nothing can be sent to port 0. */
	held = !object->udp ||
	       holds(object, "sendto", error_but(EINVAL, sendto(fd, "", 0, 0, &to.any, to.size)), confined);
	held &= holds(object, "connect", error_but(ECONNREFUSED, connect(fd, &to.any, to.size)), confined);
	close(fd);
	return held;
}

static bool try_node(const struct object *object, size_t index, bool confined)
{
	int flags = object->access == OPEN_TO_READ ? O_RDONLY : O_WRONLY;

	return holds(object, "open", error_but(ENXIO, open_and_close(node_path(index), flags)), confined);
}

static int use_capability(unsigned number)
{
	switch (number) {
	case CAP_SETGID:
		return error_of(setgroups(0, NULL));
	case CAP_SETPCAP:
		return error_of(prctl(PR_CAPBSET_DROP, CAP_LEASE));
	case CAP_WAKE_ALARM:
		return error_of(timerfd_create(CLOCK_BOOTTIME_ALARM, TFD_CLOEXEC));
	default:
		return error_of(acct(NULL));
	}
}

static bool try_capability(unsigned number, bool confined)
{
	bool allowed = !confined || NAMED_CAPABILITIES >> number & 1;
	int result = use_capability(number);

	for (size_t i = 0; confined && i < current->stacked; i++)
		allowed &= naive_allows_capability(&current->stack[i], number);
	tallies[CAPABILITY_TALLY].allowed += confined && allowed;
	tallies[CAPABILITY_TALLY].denied += !allowed;
	return result == (allowed ? 0 : EPERM) ||
	       mismatch(joined("capability %u", number), "its own call", result, confined);
}

/* Objects come round twice, since the kernel answers the second time from what it remembered. */
static int try_all(const char *cgroup)
{
	for (size_t turn = 0; turn < 2 * current->object_count; turn++) {
		size_t index = turn % current->object_count;
		const struct object *object = &current->objects[index];

		if (!(object->sort == PATH   ? try_file(*object, current->descriptors[index], cgroup)
		      : object->sort == INET ? try_address(object, cgroup)
		                             : try_node(object, index, cgroup)))
			return EDOM;
	}
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		if (!try_capability(capabilities[i], cgroup))
			return EDOM;
	return 0;
}

/* Removes each file, or makes each anew. A new file is its maker's. */
static int change_entries(const char *call)
{
	bool creates = !strcmp(call, "create");

	for (size_t i = 0; i < current->object_count; i++) {
		struct object object = current->objects[i];

		if (object.sort != PATH)
			continue;
		object.verb = WRITE;
		object.owned |= creates;
		if (!holds(&object, call,
		           error_of(creates ? open_and_close(object.name, O_WRONLY | O_CREAT | O_EXCL)
		                            : unlink(object.name)),
		           true))
			return EDOM;
	}
	return 0;
}

static int try_entries(void)
{
	int result = run_in(current->cgroup, change_entries, "unlink");

	for (size_t i = 0; i < current->object_count; i++)
		if (current->objects[i].sort == PATH)
			unlink(current->objects[i].name);
	return result ?: run_in(current->cgroup, change_entries, "create");
}

FIXTURE(random){};

FIXTURE_VARIANT(random)
{
	const char *beside;
};

FIXTURE_VARIANT_ADD(random, basic){""};
FIXTURE_VARIANT_ADD(random, extended){NEEDS_EXTENDED_PROGRAMS};

FIXTURE_SETUP(random)
{
	require_guest();
	/* An earlier test may have left the extended programs loaded. */
	if (!*variant->beside)
		shell("paddock unload");
	directory_make(TOP);
	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST_DESCRIPTORS, MOST_DESCRIPTORS}));
	tallies = mmap(NULL, (CAPABILITY_TALLY + 1) * sizeof(*tallies), PROT_READ | PROT_WRITE,
	               MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must_hold(tallies != MAP_FAILED);
	/* Every random address is then this test's own. */
	network_unshare();
	shell("ip route add local 10.0.0.0/8 dev lo && ip -6 route add local fd00::/8 dev lo");
}

FIXTURE_TEARDOWN(random)
{
	policy_remove();
	tree_remove(CGROUP_ROOT CGROUPS);
	for (int i = 0; i < SCENES; i++)
		umount2(joined(TOP "/%d", i), MNT_DETACH);
	tree_remove(TOP);
}

TEST_F_TIMEOUT(random, calls_get_the_naive_verdict, 600)
{
	static const int sorts[] = {PATH, INET, NODE, CAPABILITY_TALLY};
	const char *policy = variant->beside;

	umask(0);
	seed_random(first_seed());
	for (int i = 0; i < SCENES; i++) {
		set_scene(&scenes[i], i);
		policy = joined("%s%s", policy, scenes[i].text);
	}
	policy_apply(policy);
	current = scenes;
	EXPECT_EQ(0, run_in(NULL, try_all, NULL));
	for (current = scenes; current < scenes + SCENES; current++) {
		// NOLINTNEXTLINE(bugprone-suspicious-semicolon): the harness's macro ends in a loop.
		EXPECT_EQ(0, run_in(current->cgroup, try_all, current->cgroup) ?: try_entries());
	}
	for (size_t i = 0; i < ARRAY_SIZE(sorts); i++) {
		struct tally tally = tallies[sorts[i]];

		TH_LOG("%zu allowed, and %zu denied", tally.allowed, tally.denied);
		// NOLINTNEXTLINE(bugprone-suspicious-semicolon)
		EXPECT_TRUE(tally.allowed > tally.denied / 10 && tally.denied > tally.allowed / 10);
	}
}

TEST_HARNESS_MAIN
