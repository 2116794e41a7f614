// SPDX-License-Identifier: GPL-2.0-only
/* The guards and `base` are stored once, and a boundary that shares them answers as one that has its own
 * copy. */
#include "bpf-lsm/match/scan.h"
#include "policy-compiler/policy.h"
#include "policy-compiler/tables/annex.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/evaluate.h"
#include "policy-compiler/tables/image.h"
#include "selftests/host/support/fake_host.h"
#include "selftests/reference/reference.h"

#include "kselftest_harness.h"

#define ROUNDS 6
#define BOUNDARIES 8
#define QUESTIONS 2000

/* Where the guards and `base` have most to say, so that random rules meet theirs. */
static const char *const places[] = {
        "/",        "/run",       "/run/systemd", "/run/systemd/system", "/run/user/7",     "/usr",
        "/usr/lib", "/usr/local", "/etc",         "/etc/paddock",        "/var/lib/docker", "/sys/fs",
        "/proc",    "/home/u",    "/lib64",       "/usr/share/zoneinfo", "/usr/lib/gconv",  "/etc/ssl",
        "/proc/7",  "/srv",
};
static const char *const names[] = {"paddock", "bin",  "lib",  "systemd", "system",    "docker.sock",
                                    "notify",  "a",    "bpf",  "sys",     ".ssh",      "paddock.service",
                                    "x.wants", "user", "dpkg", "cron.d",  "libc.so.6", "localtime"};

#define PICK(list) ((list)[below(ARRAY_SIZE(list))])

static const char *random_path(void)
{
	const char *path = PICK(places);

	for (unsigned more = below(4); more; more--)
		path = joined("%s/%s", path[1] ? path : "", PICK(names));
	return path;
}

static const char *random_glob(void)
{
	static const char *const ends[] = {
	        "", "", "/**", "/**", "/*", "/p*", "/**/lib", "/*/*.so.6", "/a/a/a/a/a/a/a/a/a/a/a/a/**"};
	const char *path = random_path();

	return joined("%s%s", path[1] ? path : "/a", PICK(ends));
}

static const char *random_rules_text(unsigned number)
{
	const char *text = joined("version: %u\nboundary: random-%u\ndefault: %s\ninclude: [%s]\n",
	                          1 + below(2), number, below(4) ? "deny" : "allow",
	                          below(4)   ? "base"
	                          : below(2) ? "python, base"
	                                     : "");

	text = joined(
	        "%sallow: {read: ['%s', '%s'], load: '%s', write: '/srv%s', connect: tcp %u, signal: self}\n",
	        text, joined("/etc/ssl%s", random_glob()), below(2) ? "/usr/**" : "/srv/lib/**",
	        joined("/usr/lib%s", random_glob()), random_glob(), 1 + below(99));
	text = joined("%saudit: {write: '%s'}\n", text, random_glob());
	return joined("%sdeny: {%s: '%s%s'}\n", text, below(2) ? "execute" : "write", below(3) ? "" : "host ",
	              random_glob());
}

static struct pd_policy *compiled(struct fake_host *fake, const char *text, bool without_annexes)
{
	struct pd_policy *policy = pd_policy_new(
	        &fake->host, &(struct pd_policy_options){.lint = true, .without_annexes = without_annexes});

	if (pd_policy_add_text(policy, "a.yaml", text, strlen(text)) || pd_policy_compile(policy)) {
		printf("# %s: %s\n", policy->diagnostics.list.items[0].message, text);
		abort();
	}
	return policy;
}

static struct pd_query random_query(void)
{
	static const enum pd_verb verbs[] = {PD_READ, PD_WRITE, PD_EXECUTE, PD_LOAD, PD_CONNECT};
	struct pd_query query = {.verb = PICK(verbs), .conditions = below(256), .peer.type = below(5)};

	if (!below(8))
		return (struct pd_query){PD_CAPABILITY, PD_KIND_NUMBER, .key = {below(41)}};
	if (!below(8))
		return (struct pd_query){PD_CONNECT, PD_KIND_INET4,
		                         .key = {below(2) ? 0xa9fea9fe : 0x7f000001, below(99)}};
	query.kind = query.verb == PD_CONNECT ? PD_KIND_UNIX_PATH : PD_KIND_FILE;
	query.path[PD_VIEW_VISIBLE] = random_path();
	query.path[PD_VIEW_HOST] = random_path();
	query.host_device = 8 << 20 | 1;
	query.host_magic = 0xef53;
	return query;
}

static bool same_answer(struct pd_answer a, struct pd_answer b)
{
	return a.allowed == b.allowed && a.reason == b.reason && a.origin == b.origin && a.guard == b.guard &&
	       a.quiet == b.quiet && a.audit_origin == b.audit_origin;
}

static uint32_t subtree_class(const struct pd_block *block, const char *path, int kind)
{
	struct pd_state state = block->visible;

	while (*(path += strspn(path, "/"))) {
		pd_step_component((uintptr_t)block, &state, (uintptr_t)path, strcspn(path, "/"));
		path += strcspn(path, "/");
	}
	return state.outcome ? ((const struct pd_outcome *)pd_line((uintptr_t)block, state.outcome))
	                               ->subtree_class[kind]
	                     : 0;
}

static bool may_rename(const struct pd_block *block, const char *from, const char *to, int kind)
{
	return subtree_class(block, from, kind) == subtree_class(block, to, kind);
}

static const char *diagnostics_of(const struct pd_policy *policy)
{
	AUTO_TEXT struct pd_text text = {0};

	vec_each(diagnostic, &policy->diagnostics.list)
		pd_diagnostic_format(&text, diagnostic, false);
	return joined("%s", text.items ?: "");
}

FIXTURE(annex)
{
	struct fake_host fake;
	unsigned guarded, renames;
};

FIXTURE_SETUP(annex)
{
	fake_host_init(&self->fake);
}

FIXTURE_TEARDOWN(annex)
{
	fake_host_free(&self->fake);
}

/* Returns NULL, or what the two disagree on. */
static const char *compare(FIXTURE_DATA(annex) * self, const struct pd_block *block,
                           const struct pd_block *alone)
{
	for (int i = 0; i < QUESTIONS; i++) {
		struct pd_query query = random_query();
		const char *from = random_path(), *to = random_path();

		if (!same_answer(pd_evaluate(block, &query), pd_evaluate(alone, &query)))
			return joined("verb %d of %s", query.verb, query.path[PD_VIEW_VISIBLE] ?: "a number");
		if (may_rename(alone, from, to, i % 2) != may_rename(block, from, to, i % 2))
			return joined("renaming %s to %s", from, to);
		self->guarded += pd_evaluate(block, &query).reason == PD_BY_GUARD;
		self->renames += may_rename(block, from, to, i % 2);
	}
	return NULL;
}

TEST_F_TIMEOUT(annex, sharing_changes_no_answer_no_rename_and_no_warning, 120)
{
	for (uint64_t seed = first_seed(); seed < first_seed() + ROUNDS; seed++) {
		const char *text = (seed_random(seed), "");

		for (unsigned i = 0; i < BOUNDARIES; i++)
			text = joined("%s---\n%s", text, random_rules_text(i));
		AUTO_POLICY struct pd_policy *sharing = compiled(&self->fake, text, false),
		                             *plain = compiled(&self->fake, text, true);

		EXPECT_STREQ(diagnostics_of(plain), diagnostics_of(sharing)) TH_LOG("SEED=%lu", seed);
		for (unsigned i = 0; i < BOUNDARIES; i++) {
			const struct pd_block *block = sharing->boundaries.items[i]->block,
			                      *alone = plain->boundaries.items[i]->block;
			const char *difference = compare(self, block, alone);

			ASSERT_TRUE(pd_block_annex(block) && !pd_block_annex(alone)) TH_LOG("SEED=%lu", seed);
			ASSERT_EQ(NULL, difference) TH_LOG("SEED=%lu, boundary %u: %s", seed, i, difference);
		}
	}
	EXPECT_GT(self->guarded, ROUNDS * BOUNDARIES * QUESTIONS / 20);
	EXPECT_GT(self->renames, ROUNDS * BOUNDARIES * QUESTIONS / 100);
}

/* Each is a file of its own, so that its lines are the same in any order. */
static struct pd_policy *compiled_in_turn(struct fake_host *fake, const char *const *texts, bool backwards)
{
	struct pd_policy *policy =
	        pd_policy_new(&fake->host, &(struct pd_policy_options){.forget_rules = backwards});

	for (unsigned i = 0; i < BOUNDARIES; i++) {
		const char *text = texts[backwards ? BOUNDARIES - 1 - i : i];

		pd_policy_add_text(policy, "a.yaml", text, strlen(text));
	}
	if (pd_policy_compile(policy))
		abort();
	return policy;
}

TEST_F_TIMEOUT(annex, a_block_owes_nothing_to_those_compiled_before_it, 120)
{
	for (uint64_t seed = first_seed(); seed < first_seed() + ROUNDS; seed++) {
		const char *texts[BOUNDARIES];

		seed_random(seed);
		for (unsigned i = 0; i < BOUNDARIES; i++)
			texts[i] = random_rules_text(i);
		AUTO_POLICY struct pd_policy *forwards = compiled_in_turn(&self->fake, texts, false),
		                             *backwards = compiled_in_turn(&self->fake, texts, true);

		for (unsigned i = 0; i < BOUNDARIES; i++) {
			EXPECT_TRUE(pd_block_equal(forwards->boundaries.items[i]->block,
			                           backwards->boundaries.items[BOUNDARIES - 1 - i]->block))
			TH_LOG("SEED=%lu, boundary %u", seed, i);
		}
	}
}

TEST_F(annex, a_boundary_that_is_pruned_still_has_the_guards_of_the_host)
{
	static const char *const views[] = {"", "host "};
	bool has_annex[ARRAY_SIZE(views)];

	seed_random(first_seed());
	for (size_t view = 0; view < ARRAY_SIZE(views); view++) {
		const char *text =
		        joined("version: 2\nboundary: a\ninclude: base\ndeny:\n  write:\n    - %s/srv/a\n",
		               views[view]);

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			text = joined("%s    - /srv/**/%s/**\n", text, names[i]);
		AUTO_POLICY struct pd_policy *sharing = compiled(&self->fake, text, false),
		                             *plain = compiled(&self->fake, text, true);
		const struct pd_block *block = sharing->boundaries.items[0]->block;

		has_annex[view] = pd_block_annex(block);
		EXPECT_EQ(NULL, compare(self, block, plain->boundaries.items[0]->block));
	}
	EXPECT_TRUE(has_annex[0] && !has_annex[1]);
	EXPECT_GT(self->guarded, QUESTIONS / 10);
}

#define SMALL_BOUNDARY \
	"version: 2\nboundary: shop\nselect: {units: shop.service}\ninclude: base\nallow:\n" \
	"  execute: /usr/bin/shop\n  read: [/etc/shop/**, /srv/shop/**]\n" \
	"  write: [/var/lib/shop/**, /var/log/shop/**]\n  listen: tcp 8080\n  connect: tcp 10.0.0.5 5432\n"

TEST_F(annex, a_small_boundary_takes_under_14_kib_and_its_annex_is_held_once_by_all_policies)
{
	struct pd_policy *first = compiled(&self->fake, SMALL_BOUNDARY, false);
	AUTO_POLICY struct pd_policy *second =
	        compiled(&self->fake, SMALL_BOUNDARY "deny: {write: host /srv/secret/**}\n", false);
	CLEANUP(pd_blocks_free) struct pd_blocks kept = {0};
	struct pd_query query = {PD_LOAD, PD_KIND_FILE, .path[PD_VIEW_VISIBLE] = "/usr/lib/libc.so.6"};

	pd_blocks_take(&kept, first->boundaries.items[0]);
	pd_policy_free(first);
	EXPECT_LT(kept.items[0]->lines * PD_LINE, 14 * 1024);
	EXPECT_EQ(pd_block_annex(kept.items[0]), pd_block_annex(second->boundaries.items[0]->block));
	pd_policy_free(second);
	second = NULL;
	EXPECT_TRUE(pd_evaluate(kept.items[0], &query).allowed);
}

TEST_F(annex, a_flat_copy_needs_nothing_else)
{
	struct pd_policy *policy = compiled(&self->fake, SMALL_BOUNDARY, false);
	struct pd_query query = {PD_LOAD, PD_KIND_FILE, .path[PD_VIEW_VISIBLE] = "/usr/lib/libc.so.6"};
	size_t bytes;
	struct pd_block *flat = pd_block_flatten(policy->boundaries.items[0]->block, &bytes);
	AUTO_FREE struct pd_block *moved = memcpy(pd_alloc(bytes, 1), flat, bytes);

	EXPECT_TRUE(pd_block_equal(moved, policy->boundaries.items[0]->block));
	pd_block_free(flat);
	pd_policy_free(policy);
	EXPECT_TRUE(pd_evaluate(moved, &query).allowed);
}

TEST_F(annex, a_policy_may_need_more_annexes_than_the_compiler_remembers)
{
	static const char *const guards[] = {"tamper",     "set-id",      "metadata",
	                                     "system-bus", "raw-devices", "privileges"};
	const unsigned count = 1U << ARRAY_SIZE(guards);
	const struct pd_query query = {PD_WRITE, PD_KIND_FILE, .path[PD_VIEW_VISIBLE] = "/etc/paddock/a"};
	const char *text = "";

	for (unsigned i = 0; i < count; i++) {
		text = joined("%s---\nversion: 1\nboundary: b%u\ndefault: allow\nguards:\n  - mounts\n", text,
		              i);
		for (size_t guard = 0; guard < ARRAY_SIZE(guards); guard++)
			if (i >> guard & 1)
				text = joined("%s  - %s\n", text, guards[guard]);
	}
	AUTO_POLICY struct pd_policy *policy = compiled(&self->fake, text, false);

	for (unsigned i = 0; i < count; i++)
		EXPECT_EQ(!(i & 1), pd_evaluate(policy->boundaries.items[i]->block, &query).allowed);
}

static struct pd_image *linked(const struct pd_block *const *blocks, size_t count)
{
	struct pd_compile_error error;
	struct pd_image *image = NULL;

	return pd_link(blocks, count, NULL, 0, NULL, &image, &error) ? NULL : image;
}

TEST(an_image_has_each_annex_once_however_its_blocks_came)
{
	static const char *const texts[] = {"version: 2\nboundary: a\nallow: {read: /srv/a/**}\n",
	                                    "version: 2\nboundary: b\nallow: {read: /opt/b/**}\n",
	                                    "version: 1\nboundary: c\n"};
	struct pd_policy *policies[ARRAY_SIZE(texts)];
	const struct pd_block *blocks[ARRAY_SIZE(texts)], *placed[ARRAY_SIZE(texts)];
	AUTO_FREE struct pd_image *image = NULL, *again = NULL;
	struct fake_host fake;

	fake_host_init(&fake);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		policies[i] = compiled(&fake, texts[i], false);
		blocks[i] = policies[i]->boundaries.items[0]->block;
		EXPECT_LT(blocks[i]->lines * PD_LINE, 8192);
	}
	image = linked(blocks, ARRAY_SIZE(blocks));
	ASSERT_NE(NULL, image);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		placed[i] = pd_image_block(image, i ? placed[i - 1] : NULL);
		EXPECT_TRUE(pd_block_equal(blocks[i], placed[i]));
	}
	EXPECT_EQ(NULL, pd_image_block(image, placed[2]));
	EXPECT_EQ(pd_block_annex(placed[0]), pd_block_annex(placed[1]));
	EXPECT_NE(pd_block_annex(placed[0]), pd_block_annex(placed[2]));
	again = linked((const struct pd_block *[]){placed[0], blocks[1], placed[2]}, ARRAY_SIZE(blocks));
	ASSERT_TRUE(again && again->lines == image->lines);
	EXPECT_EQ(0, memcmp(image, again, (size_t)image->lines * PD_LINE));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		pd_policy_free(policies[i]);
	fake_host_free(&fake);
}

TEST_HARNESS_MAIN
