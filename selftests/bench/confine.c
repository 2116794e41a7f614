// SPDX-License-Identifier: GPL-2.0-only
/* Puts the measuring process under each of the rivals. */
#include <fcntl.h>
#include <limits.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "selftests/bench/measure.h"

/* Everything in Landlock's second version, which both kernels have. */
#define ALL_ACCESS ((LANDLOCK_ACCESS_FS_REFER << 1) - 1)
#define READ_ACCESS (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define FILE_ACCESS \
	(LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_EXECUTE)

void write_text(const char *path, const char *text)
{
	int fd = (int)must(open(path, O_WRONLY));

	must(write(fd, text, strlen(text)));
	close(fd);
}

void enter_cgroup(const char *directory, int pid)
{
	char path[PATH_MAX], number[16];

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
	snprintf(number, sizeof(number), "%d", pid);
	write_text(path, number);
}

void enter_apparmor(const char *profile)
{
	char command[NAME_MAX];

	snprintf(command, sizeof(command), "changeprofile %s", profile);
	write_text("/proc/self/attr/apparmor/current", command);
}

void enter_landlock(char *const *rules, int count)
{
	const struct landlock_ruleset_attr handled = {.handled_access_fs = ALL_ACCESS};
	int ruleset = (int)must(syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0));

	for (int i = 0; i < count; i++) {
		struct landlock_path_beneath_attr rule = {READ_ACCESS, (int)must(open(rules[i] + 2, O_PATH))};
		struct stat status;

		if (rules[i][0] == 'w')
			rule.allowed_access = ALL_ACCESS & ~LANDLOCK_ACCESS_FS_EXECUTE;
		else if (rules[i][0] == 'x')
			rule.allowed_access |= LANDLOCK_ACCESS_FS_EXECUTE;
		must(fstat(rule.parent_fd, &status));
		if (!S_ISDIR(status.st_mode))
			rule.allowed_access &= FILE_ACCESS;
		must(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
		close(rule.parent_fd);
	}
	must(syscall(SYS_landlock_restrict_self, ruleset, 0));
	close(ruleset);
}
