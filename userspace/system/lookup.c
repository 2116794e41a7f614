// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/lookup.h"

#include "userspace/system/files.h"

#include <dirent.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

/* A directory on the way may have just been swapped for a link, which could lead out of the root. */
static int open_beneath(int root, const char *path, int flags)
{
	struct open_how how = {.flags = flags | O_NOFOLLOW | O_CLOEXEC,
	                       .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};

	return (int)syscall(SYS_openat2, root, path[1] ? path + 1 : ".", &how, sizeof(how));
}

static int add_node(int fd, struct pd_text *answer)
{
	char target[PATH_MAX];
	struct stat status;
	ssize_t length = 0;

	if (fstat(fd, &status) ||
	    (S_ISLNK(status.st_mode) && (length = readlinkat(fd, "", target, sizeof(target))) < 0))
		return -errno;
	pd_text_add(answer, &status, sizeof(status));
	pd_text_add(answer, target, length);
	return 0;
}

static int add_entries(int *fd, size_t most, struct pd_text *answer)
{
	DIR *directory = fdopendir(*fd);
	const struct dirent *entry;
	int result;

	if (!directory)
		return -errno;
	pd_take_fd(fd);
	while (errno = 0, (entry = readdir(directory))) {
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (!most--)
			break;
		pd_text_add(answer, &entry->d_type, 1);
		pd_text_add(answer, entry->d_name, strlen(entry->d_name) + 1);
	}
	result = entry ? -E2BIG : -errno;
	closedir(directory);
	return result;
}

static int add_magic(int fd, struct pd_text *answer)
{
	struct statfs status;

	if (fstatfs(fd, &status))
		return -errno;
	pd_text_add(answer, &(uint32_t){status.f_type}, sizeof(uint32_t));
	return 0;
}

/* tmpfs puts an inode's generation first in its handle. */
static int add_generation(int fd, struct pd_text *answer)
{
	AUTO_FREE struct file_handle *handle = pd_alloc(1, sizeof(*handle) + MAX_HANDLE_SZ);
	int mount_id;

	handle->handle_bytes = MAX_HANDLE_SZ;
	if (name_to_handle_at(fd, "", handle, &mount_id, AT_EMPTY_PATH))
		return -errno;
	pd_text_add(answer, handle->f_handle, sizeof(uint32_t));
	return 0;
}

int pd_look_up(int root, const struct pd_lookup *lookup, struct pd_text *answer)
{
	AUTO_CLOSE int fd = open_beneath(
	        root, lookup->path, lookup->type == PD_LOOK_UP_ENTRIES ? O_RDONLY | O_DIRECTORY : O_PATH);

	if (fd < 0)
		return -errno;
	switch (lookup->type) {
	case PD_LOOK_UP_NODE:
		return add_node(fd, answer);
	case PD_LOOK_UP_ENTRIES:
		return add_entries(&fd, lookup->most_entries, answer);
	case PD_LOOK_UP_MAGIC:
		return add_magic(fd, answer);
	case PD_LOOK_UP_GENERATION:
		return add_generation(fd, answer);
	}
	return -EINVAL;
}
