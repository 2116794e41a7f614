// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/files.h"

#include <dirent.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define LEAST_READ 4096

int pd_read_to_end(int fd, size_t limit, struct pd_text *text)
{
	while (text->count <= limit) {
		/* One byte past the limit shows that there is too much. */
		size_t wanted = limit + 1 - text->count;
		ssize_t length;

		vec_reserve(text, text->count + MIN(wanted, LEAST_READ) + 1);
		wanted = MIN(wanted, text->capacity - text->count - 1);
		length = TEMP_FAILURE_RETRY(read(fd, text->items + text->count, wanted));
		text->count += MAX(length, 0);
		text->items[text->count] = '\0';
		if (length <= 0)
			return length ? -errno : 0;
	}
	return -EFBIG;
}

int pd_file_read(int directory, const char *path, size_t limit, char **text)
{
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	AUTO_TEXT struct pd_text whole = {0};
	struct stat status;
	int result;

	if (fd < 0 || fstat(fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EINVAL;
	result = pd_read_to_end(fd, limit, &whole);
	if (!result)
		*text = pd_text_take(&whole);
	return result;
}

char *pd_file_first_line(const char *path)
{
	char *text = NULL;

	pd_file_read(AT_FDCWD, path, 1 << 16, &text);
	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

int pd_file_write(int directory, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(directory, path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	ssize_t written = fd < 0 ? -1 : write(fd, text, strlen(text));

	if (written < 0)
		return -errno;
	return (size_t)written == strlen(text) ? 0 : -EIO;
}

int pd_file_create(int directory, const char *path, const void *bytes, size_t length, mode_t mode)
{
	AUTO_CLOSE int fd = openat(directory, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	ssize_t written = fd < 0 || fchmod(fd, mode) ? -1 : write(fd, bytes, length);

	if (written < 0)
		return -errno;
	return (size_t)written == length ? 0 : -ENOSPC;
}

int pd_file_replace(const char *path, const char *text, mode_t mode)
{
	AUTO_FREE char *present = NULL, *unfinished = pd_format("%s.new", path);
	AUTO_FREE char *parent = pd_strdup(path);
	AUTO_CLOSE int fd = -1, directory = -1;
	int result;

	pd_file_read(AT_FDCWD, path, strlen(text), &present);
	if (present && !strcmp(present, text))
		return 0;
	unlink(unfinished);
	result = pd_file_create(AT_FDCWD, unfinished, text, strlen(text), mode);
	if (result)
		return result;
	fd = open(unfinished, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fsync(fd) || rename(unfinished, path))
		return -errno;
	directory = pd_directory_open(AT_FDCWD, dirname(parent));
	return directory < 0 || fsync(directory) ? -errno : 0;
}

int pd_directory_open(int directory, const char *path)
{
	int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int compare_names(const struct dirent **left, const struct dirent **right)
{
	return strcmp((*left)->d_name, (*right)->d_name);
}

int pd_directory_list(int directory, const char *path, struct pd_strings *names)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(directory, path, &entries, NULL, compare_names);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
			vec_push(names, pd_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	return 0;
}

int pd_tree_remove(int directory, const char *path)
{
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_CLOSE int inner = -1;
	int result;

	if (!unlinkat(directory, path, 0) || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -errno;
	inner = openat(directory, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (inner < 0)
		return -errno;
	result = pd_directory_list(inner, ".", &names);
	for (size_t i = 0; !result && i < names.count; i++)
		result = pd_tree_remove(inner, names.items[i]);
	if (!result && unlinkat(directory, path, AT_REMOVEDIR) && errno != ENOENT)
		return -errno;
	return result;
}
