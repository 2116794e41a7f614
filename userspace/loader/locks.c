// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/locks.h"

#include "userspace/output/output.h"
#include "userspace/system/files.h"
#include "userspace/system/namespaces.h"
#include "userspace/system/paths.h"

#include <sys/file.h>
#include <sys/stat.h>

#define EVICTION_LOCK PD_STATE_DIRECTORY "/eviction.lock"

bool pd_bpffs_is_squatted(const char *path)
{
	struct stat status;

	/* In another user namespace, root's own directory seems to be a stranger's. */
	return !lstat(path, &status) && status.st_uid && pd_in_host_user_namespace();
}

/* An exchange, since the user could take a free name again at once. */
static int evict(const char *path)
{
	AUTO_FREE char *aside = pd_format("%s-aside-XXXXXX", path);
	AUTO_CLOSE int lock = -1;
	int error;

	/* Two commands at once would move each other's directory aside. */
	mkdir(PD_STATE_DIRECTORY, 0755);
	lock = open(EVICTION_LOCK, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)))
		return pd_failed(errno, "cannot lock " EVICTION_LOCK);
	if (!pd_bpffs_is_squatted(path))
		return 0;
	if (!mkdtemp(aside))
		return pd_failed(errno, "cannot make %s", aside);
	if (!renameat2(AT_FDCWD, aside, AT_FDCWD, path, RENAME_EXCHANGE)) {
		pd_print_warning("an ordinary user had made %s, which is now %s", path, aside);
		pd_print_hint("mount " PD_BPFFS " with mode=700, as systemd does");
		return 0;
	}
	error = errno;
	rmdir(aside);
	return error == ENOENT ? 0 : pd_failed(error, "cannot move aside %s, which is not root's", path);
}

/* -EAGAIN if what has the name changed meanwhile. */
static int try_locking(const char *path)
{
	AUTO_CLOSE int lock = -1;
	struct stat held, named;

	if (mkdir(path, 0700) && errno != EEXIST)
		return pd_failed(errno, "cannot make %s", path);
	if (pd_bpffs_is_squatted(path))
		return evict(path) ?: -EAGAIN;
	lock = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (lock < 0 || fstat(lock, &held))
		return errno == ENOENT ? -EAGAIN : pd_failed(errno, "cannot open %s", path);
	if (held.st_uid || held.st_mode & 077)
		return pd_unable("%s is not root's alone: see who made it, then remove it", path);
	if (TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)))
		return pd_failed(errno, "cannot lock %s", path);
	/* The last holder may have removed it. */
	return !lstat(path, &named) && named.st_ino == held.st_ino ? pd_take_fd(&lock) : -EAGAIN;
}

int pd_bpffs_lock(const char *path)
{
	int lock;

	do
		lock = try_locking(path);
	while (lock == -EAGAIN);
	return lock;
}

void pd_bpffs_unlock(const char *path, int *lock)
{
	if (*lock < 0)
		return;
	rmdir(path);
	/* Closing is not enough if a child has a copy. */
	flock(*lock, LOCK_UN);
	pd_close(lock);
}
