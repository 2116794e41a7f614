// SPDX-License-Identifier: GPL-2.0-only
/* `pods` selectors confine exactly the containers of the roster's pods that they match. */
#include "policy-compiler/policy.h"
#include "policy-compiler/tables/evaluate.h"
#include "policy-compiler/tables/image.h"
#include "policy-compiler/tables/roster.h"
#include "selftests/host/support/fake_host.h"

#include "kselftest_harness.h"

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness makes each check a `for` with an empty body */

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD(uid, namespace, labels, spared) \
	{ \
		uid, namespace, labels, {"/kubepods/pod" uid, "/kubepods.slice/kubepods-pod" uid ".slice"}, \
		        spared \
	}

static const struct pd_pod pods[] = {
        POD("a", "shop", " app=web tier=front", false), POD("b", "shop", " app=web-2 my-app=web", false),
        POD("c", "shop-2", " app=db", false),           POD("d", "kube-system", "", false),
        POD("e", "shop", PD_UNKNOWN_LABELS, false),     POD("f", "paddock", " app=web", true),
};

static struct pd_block *roster_block(void)
{
	struct pd_model model = {.name = PD_ROSTER};
	struct pd_compile_error error;
	struct pd_block *block = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(pods); i++)
		vec_push(&model.notes, (struct pd_note){PD_NOTE_POD, pd_pod_note(&pods[i])});
	pd_compile(&model, &block, &error);
	vec_each(note, &model.notes)
		free(note->text);
	vec_free(&model.notes);
	return block;
}

static bool confines(const struct pd_image *image, const char *pod, const char *below)
{
	AUTO_FREE char *top = pd_strndup(pod + 1, strcspn(pod + 1, "/"));
	const struct pd_cgroup_level levels[] = {
	        {.name = top}, {.name = strrchr(pod, '/') + 1}, {.name = below}};

	return pd_evaluate_cgroup(image, levels, below ? 3 : 2).count;
}

/* The UIDs of the pods whose containers are confined, with `!` for any stray verdict; or the first error. */
static const char *outcome_in(int version, const char *tenant, const char *rest)
{
	static char words[512];
	CLEANUP(fake_host_free) struct fake_host fake;
	AUTO_FREE char *text = pd_format("version: %d\nboundary: test\n%s", version, rest);
	AUTO_FREE struct pd_block *roster = roster_block();
	AUTO_FREE struct pd_image *image = NULL;
	AUTO_POLICY struct pd_policy *policy = NULL;
	struct pd_compile_error error;
	char *next = words;

	fake_host_init(&fake);
	fake_link(&fake, "/data", "/hosts-own");
	policy = pd_policy_new(&fake.host, &(struct pd_policy_options){.resource = tenant, .tenant = tenant});
	pd_policy_add_text(policy, "test.yaml", text, strlen(text));
	if (pd_policy_compile(policy)) {
		snprintf(words, sizeof(words), "%s", policy->diagnostics.list.items->message);
		return words;
	}
	if (pd_link((const struct pd_block *[]){policy->boundaries.items[0]->block, roster}, 2, NULL, 0, NULL,
	            &image, &error))
		return "not linked";
	for (const struct pd_pod *pod = pods; pod < pods + ARRAY_SIZE(pods); pod++) {
		const char *plain = pod->cgroup[PD_CGROUPFS_DRIVER], *slice = pod->cgroup[PD_SYSTEMD_DRIVER];

		if (confines(image, plain, ID))
			*next++ = *pod->uid;
		if (confines(image, plain, ID) != confines(image, slice, "crio-" ID ".scope") ||
		    confines(image, plain, NULL) || confines(image, slice, "crio-conmon-" ID ".scope"))
			*next++ = '!';
	}
	if (memmem(image, (size_t)image->lines * PD_LINE, "hosts-own", strlen("hosts-own")))
		*next++ = '@';
	*next = '\0';
	return words;
}

#define outcome(tenant, rest) outcome_in(2, tenant, rest)
#define SELECTS(expected, select) EXPECT_STREQ(expected, outcome(NULL, "guards: none\nselect: " select))
#define REFUSED(tenant, text, words) \
	EXPECT_TRUE(strstr(outcome(tenant, text), words)) TH_LOG("%s", outcome(tenant, text))

TEST(namespaces_and_labels_are_globs)
{
	SELECTS("abcde", "{pods: {}}");
	SELECTS("abe", "{pods: {namespace: shop}}");
	SELECTS("abce", "{pods: {namespace: 'shop*'}}");
	SELECTS("ae", "{pods: {labels: {app: web}}}");
	SELECTS("abce", "{pods: {labels: {app: '*'}}}");
	SELECTS("ace", "{pods: {labels: {app: '{web,db}'}}}");
	SELECTS("ae", "{pods: {labels: {app: 'w[a-e]b*', tier: fron?}}}");
	SELECTS("cd", "{pods: [{namespace: shop-2}, {namespace: kube-system}]}");
}

TEST(a_namespace_can_be_excepted)
{
	SELECTS("abce", "{pods: {}, except: {pods: {namespace: kube-system}}}");
	SELECTS("abe", "{pods: {}, except: {pods: {namespace: '{kube-system,shop-2}'}}}");
}

TEST(what_could_never_match_is_an_error)
{
	REFUSED(NULL, "select: {pods: all}", "must be a mapping");
	REFUSED(NULL, "select: {pods: {namespace: Shop}}", "a namespace cannot be 'Shop'");
	REFUSED(NULL, "select: {pods: {labels: {app: 'a,b'}}}", "value cannot be 'a,b'");
	REFUSED(NULL, "select: {pods: {labels: {'app*': a}}}", "key cannot be");
	REFUSED(NULL, "select: {pods: {labels: [app]}}", "must be a mapping");
	REFUSED(NULL, "select: {pods: {}, except: {pods: {namespace: a, labels: {b: c}}}}",
	        "only a namespace");
	REFUSED(NULL, "select: {containers: annotation a=b, except: {pods: {namespace: a}}}",
	        "cannot take out");
	REFUSED(NULL, "select: {containers: all, except: {pods: {namespace: a}}}", "static pods");
	EXPECT_TRUE(strstr(outcome_in(1, NULL, "select: {containers: all, except: {pods: {namespace: a}}}"),
	                   "static pods"));
	REFUSED("shop", "deny: {read: /proc/1/exe}", "would never match");
}

TEST(a_tenant_stays_in_its_namespace)
{
	EXPECT_STREQ("abe", outcome("shop", ""));
	EXPECT_STREQ("ae", outcome("shop", "select: {pods: {labels: {app: web}}}"));
	REFUSED("shop", "select: {pods: {namespace: 'shop*'}}", "only in its own namespace");
	REFUSED("shop", "select: {pods: {namespace: '{shop,bank}'}}", "only in its own namespace");
	REFUSED("shop", "select: {UNITS: ssh.service}", "only for a ClusterBoundary");
	REFUSED("shop", "select: {containers: all}", "only for a ClusterBoundary");
}

TEST(a_tenant_learns_nothing_of_the_hosts_files)
{
	EXPECT_STREQ("abe@", outcome(NULL, "select: {pods: {namespace: shop}}\ndeny: {read: /data/key}"));
	EXPECT_STREQ("abe", outcome("shop", "deny: {read: /data/key}"));
	REFUSED("shop", "deny: {read: host /etc/shadow}", "cannot name the host's files");
	REFUSED("shop", "deny: {connect: unix host /run/a}", "cannot name the host's files");
	REFUSED("shop", "allow: {device: /dev/fuse}", "cannot name the host's files");
	REFUSED("shop", "include: /etc/shadow", "no file");
	REFUSED("shop", "programs: {/bin/a: {include: ../a.yaml}}", "no file");
	REFUSED("shop", "expect: {denied: {read: /data}}", "only for a ClusterBoundary");
}

TEST(tenants_take_only_their_places_on_a_pod)
{
	struct pd_selector shop = {PD_SELECT_PODS, .text = "shop"};
	const struct pd_cgroup_level levels[] = {{.name = "kubepods"}, {.name = "poda"}, {.name = ID}};
	CLEANUP(pd_blocks_free) struct pd_blocks blocks = {0};
	AUTO_FREE struct pd_image *image = NULL;
	struct pd_compile_error error;

	vec_push(&blocks, roster_block());
	for (int i = 0; i < 2 * PD_MAX_STACKED; i++) {
		AUTO_FREE char *name = pd_format("%s%d", i == PD_MAX_STACKED ? "own" : PD_TENANT_PREFIX, i);

		vec_push(&blocks, NULL);
		ASSERT_EQ(0, pd_compile(&(struct pd_model){.name = name, .selectors = {&shop, 1}},
		                        &blocks.items[blocks.count - 1], &error));
	}
	ASSERT_EQ(0, pd_link((const struct pd_block *const *)blocks.items, blocks.count, NULL, 0, NULL,
	                     &image, &error));
	EXPECT_EQ(PD_MAX_TENANTS_STACKED + 1, pd_evaluate_cgroup(image, levels, ARRAY_SIZE(levels)).count);
	EXPECT_NE(pd_program_id("own", "/bin/a") & 1, pd_program_id(PD_TENANT_PREFIX "a", "/bin/a") & 1);
}

TEST(a_selector_reads_back_from_its_words)
{
	AUTO_FREE char *mapping = pd_pod_selector_mapping("shop,bank app=web,db a.b/c=*");

	EXPECT_STREQ("{namespace: '{shop,bank}', labels: {'app': '{web,db}', 'a.b/c': '*'}}", mapping);
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
