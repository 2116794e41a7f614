// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/kernel/support/guest.h"

#include <ftw.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#define CHILD_SECONDS 300

#define FORMAT_INTO(text, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		if (vasprintf(&(text), format, arguments) < 0) \
			_exit(BROKEN); \
		va_end(arguments); \
	} while (0)

void require_guest(void)
{
	const char *mark = getenv("PADDOCK_TEST_GUEST");

	if (!mark || strcmp(mark, "1") != 0) {
		puts("Bail out! This test runs only in a guest: see docs/testing.md");
		exit(1);
	}
	/* A child must not inherit, and then repeat, buffered output. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	umask(0);
}

void broken(const char *format, ...)
{
	char *message;

	FORMAT_INTO(message, format);
	dprintf(STDOUT_FILENO, "# broken: %s\n", message);
	_exit(BROKEN);
}

long must_succeed(long value, const char *call, const char *file, int line)
{
	if (value < 0)
		broken("%s:%d: %s: %s", file, line, call, result_name(errno));
	return value;
}

char *text_of(const char *format, ...)
{
	char *text;

	FORMAT_INTO(text, format);
	return text;
}

char *shell_status(int *status, const char *command)
{
	FILE *output = popen(command, "re");
	char *text = NULL;
	size_t size = 0;

	must_hold(output);
	if (getdelim(&text, &size, '\0', output) < 0) {
		free(text);
		text = text_of("%s", "");
	}
	int ending = pclose(output);

	*status = WIFEXITED(ending) ? WEXITSTATUS(ending) : BROKEN;
	return text;
}

char *shell(const char *format, ...)
{
	char *command;
	int status;

	FORMAT_INTO(command, format);
	char *output = shell_status(&status, command);

	if (status)
		broken("`%s` exited with %d\n%s", command, status, output);
	free(command);
	return output;
}

static void parent_make(const char *path)
{
	char *parent = text_of("%.*s", (int)(strrchr(path, '/') - path), path);

	directory_make(parent);
	free(parent);
}

void directory_make(const char *path)
{
	if (mkdir(path, 0777) == 0 || errno == EEXIST)
		return;
	if (errno != ENOENT)
		broken("mkdir %s: %s", path, result_name(errno));
	parent_make(path);
	must(mkdir(path, 0777));
}

static int file_create(const char *path, mode_t mode)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

	if (fd >= 0)
		return fd;
	parent_make(path);
	return must(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
}

void file_make(const char *path, const char *text)
{
	int fd = file_create(path, 0666);

	must(write(fd, text, strlen(text)));
	close(fd);
}

void file_copy(const char *from, const char *to)
{
	int source = must(open(from, O_RDONLY | O_CLOEXEC));
	int copy = file_create(to, 0777);

	while (must(sendfile(copy, source, NULL, 1 << 30)) > 0)
		;
	close(source);
	close(copy);
}

int file_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return errno;
	int error = error_of(write(fd, text, strlen(text)));

	close(fd);
	return error;
}

int decoy_read_from(long fd)
{
	char text[sizeof(DECOY_TEXT)] = "";

	if (fd < 0)
		return errno;
	must(pread(fd, text, sizeof(text) - 1, 0));
	must_hold(strcmp(text, DECOY_TEXT) == 0);
	close(fd);
	return 0;
}

int decoy_read(const char *path)
{
	return decoy_read_from(open(path, O_RDONLY | O_CLOEXEC));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static int remove_cgroup(const char *path, const struct stat *status, int type, struct FTW *place)
{
	if (type != FTW_DP)
		return 0;
	/* A task leaves its cgroup a moment after it can be waited for. */
	for (int tries = 0; tries < 2000; tries++) {
		if (rmdir(path) == 0)
			return 0;
		if (errno != EBUSY)
			break;
		usleep(5000);
	}
	return -1;
}

void tree_remove(const char *path)
{
	struct statfs system;

	if (statfs(path, &system) < 0 && errno == ENOENT)
		return;
	if (nftw(path, system.f_type == CGROUP2_SUPER_MAGIC ? remove_cgroup : remove_entry, 16,
	         FTW_DEPTH | FTW_PHYS))
		broken("removing %s: %s", path, result_name(errno));
}

void mounts_unshare(void)
{
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

void mount_new(const char *type, const char *path, const char *options)
{
	directory_make(path);
	must(mount(type, path, type, 0, options));
}

void mount_bind(const char *source, const char *path)
{
	struct stat status;

	must(stat(source, &status));
	if (S_ISDIR(status.st_mode))
		directory_make(path);
	else if (access(path, F_OK) != 0)
		file_make(path, "");
	must(mount(source, path, NULL, MS_BIND | MS_REC, NULL));
}

void root_pivot(const char *path)
{
	mount_bind(path, path);
	must(chdir(path));
	must(syscall(SYS_pivot_root, ".", "."));
	must(umount2(".", MNT_DETACH));
	must(chdir("/"));
}

void cgroup_make(const char *cgroup)
{
	directory_make(text_of(CGROUP_ROOT "%s", cgroup));
}

void cgroup_enter(const char *cgroup)
{
	int error = file_write(text_of(CGROUP_ROOT "%s/cgroup.procs", cgroup), "0");

	if (error)
		broken("entering %s: %s", cgroup, result_name(error));
}

void cgroup_remove(const char *cgroup)
{
	tree_remove(text_of(CGROUP_ROOT "%s", cgroup));
}

void cpu_pin(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	must(sched_setaffinity(0, sizeof(only), &only));
}

pid_t child_start(const char *cgroup, action_fn *action, const char *target)
{
	if (cgroup)
		cgroup_make(cgroup);
	pid_t child = must(fork());

	if (child)
		return child;
	alarm(CHILD_SECONDS);
	if (cgroup)
		cgroup_enter(cgroup);
	_exit(action(target));
}

int child_wait(pid_t child)
{
	int status;

	must(waitpid(child, &status, __WALL));
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	printf("# a child ended with status %#x\n", status);
	return BROKEN;
}

int run_in(const char *cgroup, action_fn *action, const char *target)
{
	return child_wait(child_start(cgroup, action, target));
}

const char *result_name(int result)
{
	if (result == 0)
		return "success";
	return strerrorname_np(result) ?: result == BROKEN ? "a broken test" : text_of("status %d", result);
}
