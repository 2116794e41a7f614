// SPDX-License-Identifier: GPL-2.0-only
/* The metadata guard, judged from the tables alone: this program opens no IP socket. */
#include "selftests/kernel/support/scene.h"

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness makes each check a `for` with an empty body */

#define WIDE "allow:\n  connect: tcp 80\n"

static const char *const addresses[] = {
        "tcp 169.254.169.254 80",
        "tcp ::ffff:169.254.169.254 80",
        "tcp fd00:ec2::254 80",
        "tcp 100.100.100.200 80",
        NULL,
};

static const char *process_in(const char *cgroup)
{
	return text_of("--pid %d", worker_start(below(cgroup)).pid);
}

SCENE_TEST(denied_past_a_wide_allow)
{
	policy_apply(document("app", "{cgroups: ~/app}", WIDE));
	const char *live = process_in("/app");

	for (const char *const *address = addresses; *address; address++) {
		EXPECT_TRUE(explain_says(POLICY_FILE, "connect", *address, 1, "metadata"));
		EXPECT_TRUE(explain_says(live, "connect", *address, 1, "metadata"));
	}
	EXPECT_TRUE(explain_says(live, "connect", "tcp 192.0.2.1 80", 0, policy_rule("app", "connect")));
	EXPECT_TRUE(explain_says(process_in("/outside"), "connect", addresses[0], 0, ""));
}

SCENE_TEST(waived_in_whole_or_in_part)
{
	policy_apply(text_of("%s%s",
	                     document("whole", "{cgroups: ~/whole}", WIDE "waive:\n  metadata: a test\n"),
	                     document("part", "{cgroups: ~/part}",
	                              WIDE "waive:\n  metadata:\n    reason: a test\n"
	                                   "    only: {connect: tcp 169.254.169.254 80}\n")));
	const char *whole = process_in("/whole"), *part = process_in("/part");

	EXPECT_TRUE(explain_says(whole, "connect", addresses[2], 0, policy_rule("whole", "connect")));
	EXPECT_TRUE(explain_says(whole, "connect", "tcp 169.254.169.254 81", 1, ""));
	EXPECT_TRUE(explain_says(part, "connect", addresses[0], 0, policy_rule("part", "connect")));
	EXPECT_TRUE(explain_says(part, "connect", addresses[2], 1, "metadata"));
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
