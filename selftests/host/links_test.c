// SPDX-License-Identifier: GPL-2.0-only
/* Whose links count, on made-up hosts: root's are followed, and a user's change nothing. */
#include "policy-compiler/examine.h"
#include "policy-compiler/host/facts.h"
#include "policy-compiler/policy.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/evaluate.h"
#include "selftests/host/support/fake_host.h"

#include <sys/stat.h>

#include "kselftest_harness.h"

#define USER 1000

struct world {
	struct fake_host fake;
	struct pd_policy *policy;
};

static bool load(struct world *world, const char *body)
{
	AUTO_FREE char *text = pd_format("version: 1\nboundary: test\n%s\n", body);

	pd_policy_free(world->policy);
	world->policy = pd_policy_new(&world->fake.host, &(struct pd_policy_options){.lint = true});
	return !pd_policy_add_text(world->policy, "test.yaml", text, strlen(text)) &&
	       !pd_policy_compile(world->policy);
}

static const struct pd_block *block_of(const struct world *world)
{
	return world->policy->boundaries.items[0]->block;
}

/* The path is the one that the kernel would see. */
static bool may(const struct world *world, enum pd_verb verb, const char *path)
{
	return pd_evaluate(block_of(world),
	                   &(struct pd_query){verb, PD_KIND_FILE, .path[PD_VIEW_VISIBLE] = path})
	        .allowed;
}

static bool said(const struct world *world, const char *phrase)
{
	vec_each(diagnostic, &world->policy->diagnostics.list)
		if (strstr(diagnostic->message, phrase))
			return true;
	return false;
}

static size_t warnings(const struct world *world)
{
	return world->policy->diagnostics.count[PD_SEVERITY_WARNING];
}

static bool drifted(struct world *world)
{
	for (const char *fact = NULL; (fact = pd_block_note(block_of(world), PD_NOTE_FACT, fact));) {
		AUTO_FREE char *change = pd_fact_check(&world->fake.host, fact);

		if (change)
			return true;
	}
	return false;
}

static void put(struct world *world, const char *path, uint32_t mode, uint32_t uid, const char *target)
{
	fake_put(&world->fake, path, (struct pd_node){.mode = mode, .uid = uid, .target = target}, NULL);
}

FIXTURE(links)
{
	struct world world;
};

#define WORLD (&self->world)
#define HOST (&self->world.fake)

FIXTURE_SETUP(links)
{
	*WORLD = (struct world){0};
	fake_host_init(HOST);
	put(WORLD, "/home/u", S_IFDIR | 0755, USER, NULL);
	put(WORLD, "/tmp", S_IFDIR | 01777, 0, NULL);
	put(WORLD, "/shared", S_IFDIR | 0775, 0, NULL);
}

FIXTURE_TEARDOWN(links)
{
	pd_policy_free(self->world.policy);
	fake_host_free(HOST);
}

TEST_F(links, denying_a_multi_call_name_hits_the_target)
{
	put(WORLD, "/opt/real/multi", S_IFREG | 0755, 0, NULL);
	fake_link(HOST, "/opt/ls", "real/multi");
	fake_link(HOST, "/opt/cat", "real/multi");
	ASSERT_TRUE(load(WORLD, "default: allow\ndeny: {execute: /opt/ls}"));
	EXPECT_FALSE(may(WORLD, PD_EXECUTE, "/opt/real/multi"));
	EXPECT_TRUE(may(WORLD, PD_READ, "/opt/real/multi"));
	EXPECT_TRUE(said(WORLD, "other names too, such as cat"));
}

TEST_F(links, a_wildcard_follows_roots_link_to_a_users_home)
{
	put(WORLD, "/big/v", S_IFDIR | 0700, USER, NULL);
	fake_link(HOST, "/home/v", "/big/v");
	ASSERT_TRUE(load(WORLD, "default: allow\ndeny: {read: /home/*/.ssh/**}"));
	EXPECT_FALSE(may(WORLD, PD_READ, "/big/v/.ssh/key"));
	EXPECT_TRUE(said(WORLD, "runs through a symbolic link"));
}

/* The policy must compile to the same bytes, meet its expectations and show no drift. */
TEST_F(links, a_users_link_changes_nothing)
{
	static const char policy[] =
	        "default: allow\n"
	        "deny: {read: [/home/*/.ssh/**, host /home/*/.aws/**, /tmp/*/**, /shared/*/x, /dev/shm/key],"
	        " connect: unix /home/*/agent}\n"
	        "audit: {write: /home/u/notes/**}\nquiet: {read: /home/*/.ssh/**}\n"
	        "expect: {denied: {read: [/home/u/.ssh/id, /tmp/a/b]}, allowed: {read: [/etc/motd, /home/u/notes/a]}}";
	static const struct {
		const char *path;
		uint32_t owner;
		const char *target;
	} planted[] = {
	        {"/home/u/.ssh", USER, "/"},
	        {"/home/u/.aws", USER, "/etc"},
	        {"/home/u/agent", USER, "/run/a"},
	        {"/home/u/notes", USER, "/tmp/a"},
	        {"/tmp/a", USER, "/"},
	        {"/tmp/moved-here", 0, "/"},
	        {"/shared/a", 0, "/etc"},
	        {"/dev/shm/key", USER, "/dev/null"},
	};
	AUTO_FREE struct pd_block *before = NULL;

	put(WORLD, "/dev/null", S_IFCHR | 0666, 0, NULL);
	put(WORLD, "/dev/shm", S_IFDIR | 01777, 0, NULL);
	ASSERT_TRUE(load(WORLD, policy));
	before = pd_alloc(block_of(WORLD)->lines, PD_LINE);
	memcpy(before, block_of(WORLD), (size_t)block_of(WORLD)->lines * PD_LINE);
	for (size_t i = 0; i < ARRAY_SIZE(planted); i++) {
		put(WORLD, planted[i].path, S_IFLNK | 0777, planted[i].owner, planted[i].target);
		EXPECT_FALSE(drifted(WORLD)) TH_LOG("%s", planted[i].path);
		ASSERT_TRUE(load(WORLD, policy)) TH_LOG("%s", planted[i].path);
		ASSERT_EQ(before->lines, block_of(WORLD)->lines) TH_LOG("%s", planted[i].path);
		EXPECT_EQ(0, memcmp(before, block_of(WORLD), (size_t)before->lines * PD_LINE));
	}
}

TEST_F(links, a_users_node_fails_no_expectation)
{
	static const char policy[] = "allow: {read: /home/u/**, write: owned /tmp/**}\n"
	                             "expect: {allowed: {read: /home/u/f, write: /tmp/x}}";

	put(WORLD, "/home/u/f", S_IFCHR | 0644, USER, NULL);
	EXPECT_TRUE(load(WORLD, policy));
	put(WORLD, "/tmp/x", S_IFREG | 0644, USER, NULL);
	EXPECT_TRUE(load(WORLD, policy));
}

TEST_F(links, a_users_link_names_no_device)
{
	fake_put(HOST, "/dev/kvm", (struct pd_node){S_IFCHR, 0, 10, 232, NULL}, NULL);
	put(WORLD, "/home/u/camera", S_IFLNK | 0777, USER, "/dev/kvm");
	EXPECT_FALSE(load(WORLD, "allow: {device: /home/u/camera}"));
	EXPECT_TRUE(load(WORLD, "allow: {device: /dev/kvm}"));
}

static int (*list_any)(struct pd_host *, const char *, size_t, const struct pd_listing **);
static unsigned users_listings;

static int count_listing(struct pd_host *host, const char *directory, size_t most,
                         const struct pd_listing **listing)
{
	users_listings += !strncmp(directory, "/home/u", strlen("/home/u")) || !strcmp(directory, "/tmp");
	return list_any(host, directory, most, listing);
}

TEST_F(links, applying_lists_no_directory_that_a_user_can_fill)
{
	static const char text[] =
	        "version: 1\nboundary: test\ndeny: {read: [/home/*/*/key, /tmp/*/key, /home/u/*]}";

	list_any = HOST->host.list_at_most;
	HOST->host.list_at_most = count_listing;
	WORLD->policy = pd_policy_new(&HOST->host, NULL);
	ASSERT_EQ(0, pd_policy_add_text(WORLD->policy, "test.yaml", text, strlen(text)));
	ASSERT_EQ(0, pd_policy_compile(WORLD->policy));
	EXPECT_FALSE(drifted(WORLD));
	EXPECT_EQ(0, users_listings);
	/* `check` does look there, within a budget, which shows that the count works. */
	ASSERT_TRUE(load(WORLD, "deny: {read: /home/*/*/key}"));
	EXPECT_NE(0, users_listings);
}

TEST_F(links, a_link_that_leaves_an_allowed_tree_is_warned_of)
{
	put(WORLD, "/srv/le/archive/key1", S_IFREG | 0600, 0, NULL);
	put(WORLD, "/usr/bin/python3", S_IFREG | 0755, 0, NULL);
	fake_link(HOST, "/srv/le/live/site/key", "../../archive/key1");
	fake_link(HOST, "/opt/venv/bin/python", "/usr/bin/python3");
	ASSERT_TRUE(load(WORLD, "allow: {read: /srv/le/live/**, execute: /opt/venv/**}"));
	EXPECT_TRUE(said(WORLD, "/srv/le/live/site/key leads out of this tree, to /srv/le/archive/key1"));
	EXPECT_TRUE(said(WORLD, "/opt/venv/bin/python leads out of this tree"));
	ASSERT_TRUE(load(WORLD, "allow: {read: ['/srv/le/{live,archive}/**', /opt/venv/**]}"));
	EXPECT_EQ(0, warnings(WORLD));
	ASSERT_TRUE(load(WORLD, "allow: {read: /srv/le/live/**}\ndeny: {read: /srv/le/archive/**}"));
	EXPECT_EQ(0, warnings(WORLD));
	put(WORLD, "/srv/le/live/site", S_IFDIR | 0755, USER, NULL);
	ASSERT_TRUE(load(WORLD, "allow: {read: /srv/le/live/**}"));
	EXPECT_EQ(0, warnings(WORLD));
}

TEST_F(links, a_deny_holds_in_a_projected_volume)
{
	ASSERT_TRUE(load(WORLD, "default: allow\ndeny: {read: [/k/token, /var/run/s/tls/*.key, /c/..data/a], "
	                        "execute: /**/hooks/run}"));
	EXPECT_FALSE(may(WORLD, PD_READ, "/k/..2026_01_02_15_04_05.123456789/token"));
	EXPECT_FALSE(may(WORLD, PD_READ, "/run/s/..2026_01_02_15_04_05.1/tls/a.key"));
	EXPECT_FALSE(may(WORLD, PD_READ, "/c/..2026_01_02_15_04_05.1/a"));
	EXPECT_FALSE(may(WORLD, PD_EXECUTE, "/x/hooks/..2026_01_02_15_04_05.1/run"));
	EXPECT_TRUE(may(WORLD, PD_READ, "/k/..2026_01_02_15_04_05.123456789/ca.crt"));
	EXPECT_TRUE(may(WORLD, PD_READ, "/k/other/token"));
}

/* Whether `status` would list the boundary's first rule, were the host a container. */
static bool misses_in_container(struct world *world)
{
	struct pd_examiner examiner = {&world->fake.host, block_of(world), .container = true, .links = true};
	AUTO_EXAMINATION struct pd_examination found = {0};
	AUTO_RULE_NOTE struct pd_rule_note note = {0};

	if (pd_rule_note_parse(pd_block_note(block_of(world), PD_NOTE_RULE, NULL), &note))
		pd_examine(&examiner, &note, &found);
	return found.fault;
}

TEST_F(links, only_an_allow_misses_a_projected_file)
{
	put(WORLD, "/k", S_IFDIR | 01777, 0, NULL);
	put(WORLD, "/k/..2026_01_02.1/token", S_IFREG | 0644, 0, NULL);
	fake_link(HOST, "/k/..data", "..2026_01_02.1");
	fake_link(HOST, "/k/token", "..data/token");
	ASSERT_TRUE(load(WORLD, "deny: {read: /k/token}"));
	EXPECT_FALSE(misses_in_container(WORLD));
	ASSERT_TRUE(load(WORLD, "quiet: {read: /k/token}"));
	EXPECT_FALSE(misses_in_container(WORLD));
	ASSERT_TRUE(load(WORLD, "allow: {read: /k/token}"));
	EXPECT_TRUE(misses_in_container(WORLD));
}

TEST_HARNESS_MAIN
