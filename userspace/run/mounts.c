// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/run/mounts.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/run/workdir.h"
#include "userspace/system/paths.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#define INERT (MS_NOSUID | MS_NODEV | MS_NOEXEC)
#define BYTES_PER_INODE 4096
#define SPARE_INODES 64

/* `options` is pairs of a key and a value, and ends with NULL. */
static int make_file_system(const char *type, const char *const *options, unsigned attributes)
{
	AUTO_CLOSE int context = fsopen(type, FSOPEN_CLOEXEC);
	int result = context < 0 ? -1 : 0;

	for (; !result && *options; options += 2)
		result = fsconfig(context, FSCONFIG_SET_STRING, options[0], options[1], 0);
	result = result ?: fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0)
	                ?: fsmount(context, FSMOUNT_CLOEXEC, attributes);
	return result < 0 ? pd_failed(errno, "cannot make the job's %s", type) : result;
}

int pd_job_mounts_make_scratch(uint64_t bytes)
{
	AUTO_FREE char *size = pd_format("%" PRIu64, bytes),
	               *inodes = pd_format("%" PRIu64, bytes / BYTES_PER_INODE + SPARE_INODES);

	return make_file_system("tmpfs", (const char *[]){"size", size, "nr_inodes", inodes, NULL},
	                        MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}

int pd_job_mounts_make_terminals(void)
{
	return make_file_system("devpts", (const char *[]){"ptmxmode", "0666", "max", "64", NULL},
	                        MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
}

int pd_job_mounts_check_workdir(const char *path)
{
	static const char *const replaced[] = {"/tmp", "/var/tmp", "/dev/shm", PD_STATE_DIRECTORY};
	static const char *const special[] = {"/proc", "/sys", "/dev/pts", "/dev/mqueue", PD_STATE_DIRECTORY};
	bool unfit = !strcmp(path, "/");

	for (size_t i = 0; i < ARRAY_SIZE(replaced); i++)
		unfit |= !!pd_path_below(replaced[i], path);
	for (size_t i = 0; i < ARRAY_SIZE(special); i++)
		unfit |= !!pd_path_below(path, special[i]);
	if (!unfit)
		return 0;
	pd_print_error("%s cannot be a job's working directory", path);
	pd_print_hint("start it from a directory that holds only the job's files");
	return -EINVAL;
}

static int mount_on(const char *source, const char *target, const char *type, unsigned long flags,
                    const char *options)
{
	return mount(source, target, type, flags, options)
	               ? pd_failed(errno, "cannot mount the job's %s", target)
	               : 0;
}

static int attach(int file_system, const char *target)
{
	if (move_mount(file_system, "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS))
		return pd_failed(errno, "cannot mount the job's %s", target);
	return 0;
}

/* The three share one size. /tmp comes last, and covers the root that holds them. */
static int mount_scratch(int scratch)
{
	static const char *const places[][2] = {
	        {"/tmp/shm", "/dev/shm"}, {"/tmp/var", "/var/tmp"}, {"/tmp/tmp", "/tmp"}};
	int result = attach(scratch, "/tmp");

	for (size_t i = 0; !result && i < ARRAY_SIZE(places); i++) {
		if (mkdir(places[i][0], 01777))
			return pd_failed(errno, "cannot make the job's %s", places[i][1]);
		if (!access(places[i][1], F_OK))
			result = mount_on(places[i][0], places[i][1], NULL, MS_BIND, NULL);
	}
	return result;
}

static int bind_read_only(const char *source, const char *target)
{
	return mount_on(source, target, NULL, MS_BIND, NULL)
	               ?: mount_on(NULL, target, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | INERT, NULL);
}

/* Many programs give up if they cannot look their own user up. */
static int add_entry(const char *database, const char *entry)
{
	AUTO_FREE char *path = pd_format("/etc/%s", database), *known = NULL, *all = NULL,
	               *copy = pd_format(PD_STATE_DIRECTORY "/%s", database);
	int result = pd_file_read(AT_FDCWD, path, 64 << 20, &known);

	if (result == -ENOENT)
		return 0;
	if (!result) {
		all = pd_format("%s%s%s\n", known, *known && known[strlen(known) - 1] != '\n' ? "\n" : "",
		                entry);
		result = pd_file_create(AT_FDCWD, copy, all, strlen(all), 0644);
	}
	return result ? pd_failed(result, "cannot add the job's user to its %s", path)
	              : bind_read_only(copy, path);
}

static int name_user(const struct pd_job *job)
{
	AUTO_FREE char *group = pd_format("job-%s:x:%u:", job->id, job->user.gid),
	               *user = pd_format("job-%s:x:%u:%u::/tmp:/bin/sh", job->id, job->user.uid,
	                                 job->user.gid);

	return add_entry("passwd", user) ?: add_entry("group", group);
}

/* The cover also hides the other jobs' records. */
static int mount_identity(const struct pd_job *job)
{
	AUTO_FREE char *source = pd_format(PD_JOB_RECORDS "/%s/credentials", job->id);
	AUTO_CLOSE int credentials = open_tree(AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	int result;

	if (credentials < 0 && job->spec->credentials.count)
		return pd_failed(errno, "cannot open %s", source);
	result = mount_on("tmpfs", PD_STATE_DIRECTORY, "tmpfs", INERT, "mode=755");
	if (!result && credentials >= 0) {
		mkdir(PD_RUN_CREDENTIALS, 0755);
		result = attach(credentials, PD_RUN_CREDENTIALS)
		                 ?: mount_on(NULL, PD_RUN_CREDENTIALS, NULL,
		                             MS_REMOUNT | MS_BIND | MS_RDONLY | INERT, NULL);
	}
	if (!result && job->user.dynamic)
		result = name_user(job);
	return result ?: mount_on(NULL, PD_STATE_DIRECTORY, NULL, MS_REMOUNT | MS_RDONLY | INERT, NULL);
}

static int furnish(const struct pd_job *job)
{
	AUTO_CLOSE int workdir = -1;
	/* The host's unmounts still arrive, so that a job keeps no disk busy. */
	int result = mount_on(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL)
	                     ?: mount_on("proc", "/proc", "proc", INERT, "hidepid=invisible");

	/* Before the scratch covers /tmp, where it may lie. */
	if (!result && job->spec->workdir && (workdir = pd_workdir_map(job)) < 0)
		return workdir;
	result = result ?: mount_scratch(job->scratch) ?: attach(job->terminals, "/dev/pts") ?: mount_identity(job);
	if (!result && !access("/dev/mqueue", F_OK))
		result = mount_on("mqueue", "/dev/mqueue", "mqueue", INERT, NULL);
	if (result || workdir >= 0)
		return result ?: pd_workdir_enter(job, workdir);
	return chdir("/tmp") ? pd_failed(errno, "cannot enter the job's /tmp") : 0;
}

int pd_job_mounts_enter(const struct pd_job *job)
{
	mode_t mask = umask(0);
	int result = unshare(CLONE_NEWNS) ? pd_failed(errno, "cannot make a mount namespace") : furnish(job);

	umask(mask);
	return result;
}
