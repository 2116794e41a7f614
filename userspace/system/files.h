/* SPDX-License-Identifier: GPL-2.0-only */
/* Descriptors, small files and directories. These print nothing, and return 0 or -errno. */
#ifndef PADDOCK_FILES_H
#define PADDOCK_FILES_H

#include "policy-compiler/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static inline void pd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

#define AUTO_CLOSE CLEANUP(pd_close)

static inline int pd_take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/*
 * Appends until the end of the input or an error, such as -EAGAIN; -EFBIG once `text` is past `limit` bytes.
 * The bytes pass through no other buffer, and a `text` with room for `limit` + 2 is never moved.
 */
int pd_read_to_end(int fd, size_t limit, struct pd_text *text);
/* `text` is to be freed. -EFBIG past `limit` bytes; -EINVAL unless it is a regular file. */
int pd_file_read(int directory, const char *path, size_t limit, char **text);
/* Without its newline, and to be freed; NULL if it cannot be read. */
char *pd_file_first_line(const char *path);
/* One write to an existing file, as cgroupfs and procfs want it. */
int pd_file_write(int directory, const char *path, const char *text);
/* A new file with exactly that mode. */
int pd_file_create(int directory, const char *path, const void *bytes, size_t length, mode_t mode);
/* Gives the file that text durably, by one rename, unless it has it. Only one process may write there. */
int pd_file_replace(const char *path, const char *text, mode_t mode);
/* A descriptor or -errno. */
int pd_directory_open(int directory, const char *path);
/* Appends the names, sorted, without `.` and `..`. */
int pd_directory_list(int directory, const char *path, struct pd_strings *names);
/* Follows no link. What is already absent counts as removed. */
int pd_tree_remove(int directory, const char *path);

#endif
