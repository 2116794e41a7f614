// SPDX-License-Identifier: GPL-2.0-only
/* Aliases are found as systemd finds them. */
#include "policy-compiler/host/unit_files.h"
#include "selftests/host/support/fake_host.h"

#include "kselftest_harness.h"

#include <sys/stat.h>

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness makes each check a `for` with an empty body */

#define ETC "/etc/systemd/system/"
#define LIB "/usr/lib/systemd/system/"

TEST(an_alias_leads_to_the_real_name)
{
	/* A file, or a link and its target. */
	static const char *const files[][2] = {
	        {"/lib", "usr/lib"},
	        {LIB "ssh.service"},
	        {LIB "real@.service"},
	        {ETC "sshd.service", "/lib/systemd/system/ssh.service"},
	        {ETC "chain.service", "sshd.service"},
	        {LIB "replaced.service", "ssh.service"},
	        {ETC "replaced.service"},
	        {ETC "ssh.service", LIB "ssh.service"},
	        {ETC "linked.service", "/opt/app/other.service"},
	        {ETC "masked.service", "/dev/null"},
	        {ETC "dangling.service", "gone.service"},
	        {ETC "loop.service", "pool.service"},
	        {ETC "pool.service", "loop.service"},
	        {ETC "ssh.socket", "ssh.service"},
	        {ETC "nick@.service", LIB "real@.service"},
	        {ETC "nick@own.service"},
	        {ETC "one@a.service", "real@a.service"},
	        {ETC "real@b.service", LIB "real@.service"},
	};
	static const struct {
		const char *glob, *real;
		enum pd_unit_file file;
	} cases[] = {
	        {"sshd.service", "ssh.service", PD_UNIT_FILE_PRESENT},
	        {"chain.service", "ssh.service", PD_UNIT_FILE_PRESENT},
	        {"ssh.service", "", PD_UNIT_FILE_PRESENT},
	        {"replaced.service", "", PD_UNIT_FILE_PRESENT},
	        {"linked.service", "", PD_UNIT_FILE_PRESENT},
	        {"masked.service", "", PD_UNIT_FILE_MASKED},
	        {"dangling.service", "", PD_UNIT_FILE_MISSING},
	        {"loop.service", "", PD_UNIT_FILE_MISSING},
	        {"ssh.socket", "", PD_UNIT_FILE_MISSING},
	        {"sshd*.service", "", PD_UNIT_FILE_MISSING},
	        {"nick@a\\\\x2db.service", "real@a\\\\x2db.service", PD_UNIT_FILE_PRESENT},
	        {"nick@[ab]*.service", "real@[ab]*.service", PD_UNIT_FILE_PRESENT},
	        {"nick@own.service", "", PD_UNIT_FILE_PRESENT},
	        {"one@a.service", "real@a.service", PD_UNIT_FILE_PRESENT},
	        {"one@b.service", "", PD_UNIT_FILE_MISSING},
	        {"real@b.service", "", PD_UNIT_FILE_PRESENT},
	};
	CLEANUP(fake_host_free) struct fake_host fake;

	fake_host_init(&fake);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (files[i][1])
			fake_link(&fake, files[i][0], files[i][1]);
		else
			fake_put(&fake, files[i][0], (struct pd_node){.mode = S_IFREG | 0644}, "");
	}
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *real = pd_unit_behind_alias(&fake.host, cases[i].glob);

		EXPECT_STREQ(cases[i].real, real ?: "");
		EXPECT_EQ(cases[i].file, pd_unit_file_of(&fake.host, cases[i].glob))
		TH_LOG("%s", cases[i].glob);
	}
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
