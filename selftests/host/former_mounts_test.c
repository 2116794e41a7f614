// SPDX-License-Identifier: GPL-2.0-only
/* A question about a file system that the host has unmounted goes by where the host last had it. */
#include "policy-compiler/policy.h"
#include "policy-compiler/query/question.h"
#include "selftests/host/support/fake_host.h"

#include "kselftest_harness.h"

#define DEVICE 50

/* Asks as a container that has this directory of the file system at /x. */
static struct pd_answer ask(const char *directory)
{
	static const char text[] =
	        "version: 1\nboundary: test\ndefault: allow\ndeny: {read: host /vault/file}";
	struct pd_mount notes[] = {
	        {.device = DEVICE + 1, .root = "/free", .point = "/vault"},
	        {.device = DEVICE, .root = "/", .point = "/data"},
	        {.device = DEVICE, .root = "/secret", .point = "/vault"},
	        {.device = DEVICE, .root = "/homes", .point = "/home"},
	        {.device = DEVICE, .root = "/deep"},
	        {.device = DEVICE},
	};
	struct pd_mounts former = {notes, ARRAY_SIZE(notes), ARRAY_SIZE(notes)};
	struct pd_answer answer = {.reason = PD_BY_UNREADABLE};
	struct pd_question question = {0};
	struct fake_host host, view;
	struct pd_asker asker = {&host.host, &view.host, .former_mounts = &former, .own_root = true};
	struct pd_policy *policy;

	fake_host_init(&host);
	fake_host_init(&view);
	fake_mount(&view, "overlay", 0, 40, "/", "/");
	fake_mount(&view, "nfs4", 0, DEVICE, directory, "/x");
	policy = pd_policy_new(&host.host, NULL);
	if (!pd_policy_add_text(policy, "test.yaml", text, strlen(text)) && !pd_policy_compile(policy) &&
	    !pd_question_parse(&question, &asker, PD_READ, "/x/file", (struct pd_position){0},
	                       &policy->diagnostics))
		answer = pd_question_ask(&question, policy->boundaries.items[0]->block);
	pd_question_free(&question);
	pd_policy_free(policy);
	fake_host_free(&view);
	fake_host_free(&host);
	return answer;
}

TEST(the_nearest_former_root_counts)
{
	EXPECT_TRUE(ask("/free").allowed);
	EXPECT_FALSE(ask("/secret").allowed);
	EXPECT_TRUE(ask("/secret/below").allowed);
	EXPECT_EQ(PD_BY_GUARD, ask("/homes/u").reason);
}

TEST(a_lost_path_denies)
{
	EXPECT_EQ(PD_BY_HOST_PATH_LOST, ask("/deep/below").reason);
}

TEST_HARNESS_MAIN
