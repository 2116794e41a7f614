// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/run/workdir.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static int write_map(pid_t holder, const char *file, unsigned on_disk, unsigned shown)
{
	AUTO_FREE char *path = pd_format("/proc/%d/%s", holder, file),
	               *line = pd_format("%u %u 1", on_disk, shown);

	return pd_file_write(AT_FDCWD, path, line);
}

/* The kernel takes a mount's mapping as a user namespace, and only a process can make one. */
static int make_mapping(const struct stat *owner, const struct pd_job_user *user)
{
	pid_t holder = syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
	AUTO_FREE char *path = NULL;
	int result;

	if (holder < 0)
		return -errno;
	if (!holder) {
		for (;;)
			pause();
	}
	path = pd_format("/proc/%d/ns/user", holder);
	result = write_map(holder, "uid_map", owner->st_uid, user->uid)
	                 ?: write_map(holder, "gid_map", owner->st_gid, user->gid);
	if (!result && (result = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		result = -errno;
	kill(holder, SIGKILL);
	waitpid(holder, NULL, 0);
	return result;
}

int pd_workdir_map(const struct pd_job *job)
{
	AUTO_CLOSE int copy = open_tree(AT_FDCWD, ".", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
	struct mount_attr change = {.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
	                            .propagation = MS_PRIVATE};
	AUTO_CLOSE int mapping = -1;
	struct stat owner;

	if (copy < 0 || fstat(copy, &owner))
		return pd_failed(errno, "cannot open %s", job->workdir);
	if (job->spec->workdir == PD_WORKDIR_READ)
		change.attr_set |= MOUNT_ATTR_RDONLY;
	if (owner.st_uid != job->user.uid) {
		mapping = make_mapping(&owner, &job->user);
		if (mapping < 0)
			return pd_failed(mapping, "cannot make the user namespace that maps %s",
			                 job->workdir);
		change.attr_set |= MOUNT_ATTR_IDMAP;
		change.userns_fd = mapping;
	}
	if (!mount_setattr(copy, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof(change)))
		return pd_take_fd(&copy);
	pd_print_errno(errno, "cannot map %s to the job's user", job->workdir);
	pd_print_hint("it, and all that is mounted below it, must support ID-mapped mounts, as ext4, XFS and "
	              "btrfs do; or name its owner as the `user`");
	return -EOPNOTSUPP;
}

static bool may_search(const struct stat *directory, const struct pd_job_user *user)
{
	if (directory->st_uid == user->uid)
		return directory->st_mode & S_IXUSR;
	return directory->st_mode & (directory->st_gid == user->gid ? S_IXGRP : S_IXOTH);
}

/*
 * A parent that the job's user may not search, such as /root, is covered with an empty tmpfs: the job could
 * use nothing in it anyway. Directories are made only there and in the scratch, never on the host.
 */
static int clear_way(const struct pd_job *job, const char *path, bool last, dev_t *own)
{
	AUTO_FREE char *parent = pd_strndup(path, strrchr(path, '/') - path + 1);
	struct stat status;

	if (stat(parent, &status))
		return -errno;
	if ((status.st_dev == *own && mkdir(path, 0755) && errno != EEXIST) || lstat(path, &status))
		return -errno;
	if (!S_ISDIR(status.st_mode))
		return -ENOTDIR;
	if (last || may_search(&status, &job->user))
		return 0;
	if (mount("tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC,
	          "mode=755,size=4k,nr_inodes=4k") ||
	    stat(path, &status))
		return -errno;
	*own = status.st_dev;
	return 0;
}

int pd_workdir_enter(const struct pd_job *job, int workdir)
{
	struct stat scratch = {0};
	int result = fstat(job->scratch, &scratch) ? -errno : 0;
	dev_t own = scratch.st_dev;

	for (const char *end = job->workdir; !result && *end;) {
		AUTO_FREE char *path = NULL;

		end = strchrnul(end + 1, '/');
		path = pd_strndup(job->workdir, end - job->workdir);
		result = clear_way(job, path, !*end, &own);
	}
	if (!result &&
	    (move_mount(workdir, "", AT_FDCWD, job->workdir, MOVE_MOUNT_F_EMPTY_PATH) || fchdir(workdir)))
		result = -errno;
	return result ? pd_failed(result, "cannot mount %s for the job", job->workdir) : 0;
}
