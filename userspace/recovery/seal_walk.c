// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/seal_walk.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/tables/evaluate.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"
#include "userspace/system/watched.h"

#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

struct scan {
	const struct pd_seal_walk *walk;
	int output;
};

static void report(const struct scan *scan, struct pd_seal_step step, const char *path)
{
	AUTO_TEXT struct pd_text bytes = {0};

	pd_text_add(&bytes, &step, sizeof(step));
	pd_text_add(&bytes, path, strlen(path) + 1);
	pd_watched_write(scan->output, bytes.items, bytes.count);
}

/* What `default: allow` alone permits is sealed only here, or every log would break the seal. */
static const char *const system_trees[] = {"/etc",  "/usr", "/opt",   "/bin",
                                           "/sbin", "/lib", "/lib32", "/lib64"};

static bool in_system_tree(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(system_trees); i++) {
		if (pd_path_below(path, system_trees[i]))
			return true;
	}
	return false;
}

/* The workload's user is not known, so it may or may not own the file. */
static bool is_covered(const struct pd_block *block, const char *path)
{
	/* Whatever may be executed may be loaded, and whatever may be loaded may be read. */
	struct pd_query query = {.verb = pd_path_below(path, "/etc") ? PD_READ : PD_LOAD,
	                         .kind = PD_KIND_FILE,
	                         .path[PD_VIEW_VISIBLE] = path};

	for (int owned = 0; owned < 2; owned++) {
		struct pd_answer answer;

		query.conditions = owned ? PD_IF_OWNED : 0;
		answer = pd_evaluate(block, &query);
		if (answer.allowed && (answer.reason == PD_BY_RULE || in_system_tree(path)))
			return true;
	}
	return false;
}

/* Their files hold no program, and some never end or have effects when read. */
static bool is_kernel_interface(int directory)
{
	static const uint32_t magics[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC,   CGROUP2_SUPER_MAGIC,
	                                  DEBUGFS_MAGIC,    TRACEFS_MAGIC, CGROUP_SUPER_MAGIC,
	                                  SECURITYFS_MAGIC, BPF_FS_MAGIC,  DEVPTS_SUPER_MAGIC};
	struct statfs system;

	if (fstatfs(directory, &system))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		if ((uint32_t)system.f_type == magics[i])
			return true;
	}
	return false;
}

/* `handle` is an O_PATH descriptor, so the name cannot be swapped for a device's between look and read. */
static int digest_content(int handle, const struct stat *status, struct pd_digest *digest)
{
	AUTO_FREE char *again = pd_format("/proc/self/fd/%d", handle);
	AUTO_CLOSE int fd = -1;
	char target[PATH_MAX];
	ssize_t length;

	if (S_ISREG(status->st_mode)) {
		fd = open(again, O_RDONLY | O_CLOEXEC);
		return fd < 0 ? -errno : pd_digest_file(fd, status->st_size, digest);
	}
	length = readlinkat(handle, "", target, sizeof(target));
	if (length < 0)
		return -errno;
	*digest = pd_digest_of(target, length);
	return 0;
}

static int add_file(struct scan *scan, int handle, const struct stat *status, const char *path)
{
	const struct pd_sealed *before = scan->walk->earlier ? pd_seal_find(scan->walk->earlier, path) : NULL;
	struct pd_sealed file = {NULL,           status->st_mode, status->st_uid,
	                         status->st_gid, status->st_size, {"-"}};
	bool has_content = S_ISREG(status->st_mode) || S_ISLNK(status->st_mode);
	/* A workload could leave an enormous sparse file. */
	bool differs_anyway = scan->walk->earlier && (!before || before->size != file.size);
	int result = has_content && !differs_anyway ? digest_content(handle, status, &file.digest) : 0;

	if (!result)
		report(scan, (struct pd_seal_step){.type = PD_STEP_FOUND, .file = file}, path);
	return result;
}

static int scan_directory(struct scan *scan, int directory, const char *path, unsigned depth);

static int scan_name(struct scan *scan, int directory, const char *name, const char *path, unsigned depth)
{
	bool covered = is_covered(scan->walk->block, path);
	AUTO_CLOSE int handle = -1;
	struct stat status;

	if ((!covered && pd_evaluate_alike_beneath(scan->walk->block, path)) || !strcmp(path, PD_STORE))
		return 0;
	if (pd_strings_have(&scan->walk->passed_over, path)) {
		report(scan, (struct pd_seal_step){.type = PD_STEP_FOUND, .file.digest = {"-"}}, path);
		return 0;
	}
	report(scan, (struct pd_seal_step){.type = PD_STEP_REACHED}, path);
	handle = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (handle < 0 || fstat(handle, &status))
		return errno == ENOENT ? 0 : -errno;
	if (S_ISDIR(status.st_mode))
		return scan_directory(scan, handle, path, depth + 1);
	return covered ? add_file(scan, handle, &status, path) : 0;
}

static int scan_directory(struct scan *scan, int directory, const char *path, unsigned depth)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result;

	/* The kernel denies whatever lies deeper. */
	if (depth >= PD_MAX_DEPTH || is_kernel_interface(directory))
		return 0;
	result = pd_directory_list(directory, ".", &names);
	if (result && result != -ENOENT)
		return result;
	vec_each(name, &names) {
		AUTO_FREE char *inner = pd_format("%s/%s", path, *name);

		result = scan_name(scan, directory, *name, inner, depth);
		if (result)
			return result;
	}
	return 0;
}

void pd_seal_walk(void *context, int output)
{
	struct scan scan = {context, output};
	AUTO_CLOSE int root = open(scan.walk->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int result = root < 0 ? -errno : scan_directory(&scan, root, "", 0);

	if (result)
		report(&scan, (struct pd_seal_step){.type = PD_STEP_FAILED, .error = result}, "");
}
