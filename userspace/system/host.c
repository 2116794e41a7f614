// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/host.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/host_view.h"
#include "policy-compiler/language/file_systems.h"
#include "policy-compiler/language/words.h"
#include "userspace/system/files.h"
#include "userspace/system/mountinfo.h"

#include <dirent.h>
#include <limits.h>
#include <linux/magic.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* What is known of one path. */
struct memo {
	char *path;
	bool inspected, listed;
	int inspect_result, list_result;
	struct pd_node node;
	struct pd_listing listing;
};

struct identity {
	bool known;
	int result;
	uint32_t magic, root_generation;
};

struct real_host {
	struct pd_host host; /* first, so that one can be had from the other */
	int root;
	struct pd_mounts mounts;
	int mounts_result;
	struct identity *identities; /* one for each mount */
	VEC(const char *) remote;
	void *memos;
};

static struct real_host *real(struct pd_host *host)
{
	return (struct real_host *)host;
}

static const char *from_root(const char *path)
{
	return path[1] ? path + 1 : ".";
}

static int read_file(struct pd_host *host, const char *path, size_t limit, struct pd_text *content)
{
	/* A pipe is welcome, as /dev/stdin, but opening one that has no writer must not hang. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	(void)host;
	if (fd < 0 || fcntl(fd, F_SETFL, 0))
		return -errno;
	return pd_read_to_end(fd, limit, content);
}

static int list_files(struct pd_host *host, const char *directory, struct pd_strings *sorted_names)
{
	(void)host;
	return pd_directory_list(AT_FDCWD, directory, sorted_names);
}

static int locate(struct pd_host *host, const char *path, char **absolute)
{
	char *found = realpath(path, NULL);

	(void)host;
	if (!found)
		return -errno;
	*absolute = found;
	return 0;
}

static int compare_memos(const void *a, const void *b)
{
	return strcmp(((const struct memo *)a)->path, ((const struct memo *)b)->path);
}

static struct memo *memo_of(struct real_host *host, const char *path)
{
	struct memo **found = tfind(&(struct memo){.path = (char *)path}, &host->memos, compare_memos);
	struct memo *memo;

	if (found)
		return *found;
	memo = pd_alloc(1, sizeof(*memo));
	memo->path = pd_strdup(path);
	tsearch(memo, &host->memos, compare_memos);
	return memo;
}

static void free_memo(void *pointer)
{
	struct memo *memo = pointer;

	vec_each(entry, &memo->listing)
		free(entry->name);
	vec_free(&memo->listing);
	free((char *)memo->node.target);
	free(memo->path);
	free(memo);
}

static bool is_remote(const struct real_host *host, const char *path)
{
	vec_each(point, &host->remote)
		if (pd_path_below(path, *point))
			return true;
	return false;
}

static int look_up(const struct real_host *host, const char *path, struct pd_node *node)
{
	char target[PATH_MAX];
	struct stat status;
	ssize_t length;

	if (is_remote(host, path))
		return -EREMOTE;
	if (fstatat(host->root, from_root(path), &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT))
		return -errno;
	*node = (struct pd_node){status.st_mode, status.st_uid, major(status.st_rdev), minor(status.st_rdev),
	                         NULL};
	if (!S_ISLNK(status.st_mode))
		return 0;
	length = readlinkat(host->root, from_root(path), target, sizeof(target));
	if (length < 0)
		return -errno;
	node->target = pd_strndup(target, length);
	return 0;
}

static int inspect(struct pd_host *host, const char *path, struct pd_node *node)
{
	struct memo *memo = memo_of(real(host), path);

	if (!memo->inspected)
		memo->inspect_result = look_up(real(host), path, &memo->node);
	memo->inspected = true;
	if (!memo->inspect_result)
		*node = memo->node;
	return memo->inspect_result;
}

static int read_listing(const struct real_host *host, const char *path, struct pd_listing *listing)
{
	struct dirent **entries;
	int count;

	if (is_remote(host, path))
		return -EREMOTE;
	count = scandirat(host->root, from_root(path), &entries, NULL, alphasort);
	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		/* One of unknown type is offered as a link, since the caller inspects those. */
		uint32_t type = entries[i]->d_type == DT_UNKNOWN ? S_IFLNK : DTTOIF(entries[i]->d_type);

		if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
			vec_push(listing, (struct pd_listed){pd_strdup(name), type});
		free(entries[i]);
	}
	free(entries);
	return 0;
}

static int list(struct pd_host *host, const char *directory, const struct pd_listing **listing)
{
	struct memo *memo = memo_of(real(host), directory);

	if (!memo->listed)
		memo->list_result = read_listing(real(host), directory, &memo->listing);
	memo->listed = true;
	*listing = &memo->listing;
	return memo->list_result;
}

static int list_mounts(struct pd_host *host, const struct pd_mounts **mounts)
{
	*mounts = &real(host)->mounts;
	return real(host)->mounts_result;
}

/* tmpfs puts an inode's generation first in its handle. */
static int read_root_generation(const struct real_host *host, const struct pd_mount *mount,
                                uint32_t *root_generation)
{
	AUTO_FREE struct file_handle *handle = pd_alloc(1, sizeof(*handle) + MAX_HANDLE_SZ);
	int mount_id;

	handle->handle_bytes = MAX_HANDLE_SZ;
	if (strcmp(mount->root, "/") != 0)
		return -ENOENT;
	if (name_to_handle_at(host->root, from_root(mount->point), handle, &mount_id, 0))
		return -errno;
	memcpy(root_generation, handle->f_handle, sizeof(*root_generation));
	return 0;
}

static int read_identity(const struct real_host *host, const struct pd_mount *mount,
                         struct identity *identity)
{
	identity->magic = pd_file_system_magic(mount->type);
	if (!identity->magic) {
		AUTO_CLOSE int fd = is_remote(host, mount->point)
		                            ? -1
		                            : openat(host->root, from_root(mount->point), O_PATH | O_CLOEXEC);
		struct statfs status;

		if (fd < 0 || fstatfs(fd, &status))
			return -ENODEV;
		identity->magic = status.f_type;
	}
	return identity->magic == TMPFS_MAGIC ? read_root_generation(host, mount, &identity->root_generation)
	                                      : 0;
}

/* Any mount of the same file system will do. */
static int identify(struct pd_host *host, const struct pd_mount *mount, uint32_t *magic,
                    uint32_t *root_generation)
{
	struct real_host *self = real(host);

	for (size_t i = 0; i < self->mounts.count; i++) {
		const struct pd_mount *candidate = &self->mounts.items[i];
		struct identity *identity = &self->identities[i];

		if (candidate->device != mount->device || candidate->hidden)
			continue;
		if (!identity->known)
			identity->result = read_identity(self, candidate, identity);
		identity->known = true;
		if (!identity->result) {
			*magic = identity->magic;
			*root_generation = identity->root_generation;
			return 0;
		}
	}
	return -ENODEV;
}

static bool may_hang(const char *type)
{
	static const char *const types[] = {"nfs", "nfs4",   "cifs",   "smb3", "ceph",
	                                    "afs", "lustre", "autofs", "fuse"};
	AUTO_FREE char *family = pd_strndup(type, strcspn(type, "."));

	return pd_word_find(family, types, ARRAY_SIZE(types)) >= 0;
}

static struct pd_host *make_host(int root, const char *mountinfo)
{
	struct real_host *host = pd_alloc(1, sizeof(*host));

	host->host = (struct pd_host){read_file, list_files, locate, inspect, list, list_mounts, identify};
	host->root = root;
	host->mounts_result = pd_mountinfo_read(mountinfo, &host->mounts);
	host->identities = pd_alloc(host->mounts.count, sizeof(*host->identities));
	vec_each(mount, &host->mounts)
		if (!mount->hidden && may_hang(mount->type) && strcmp(mount->point, "/") != 0)
			vec_push(&host->remote, mount->point);
	return &host->host;
}

int pd_host_of_process(pid_t pid, struct pd_host **host)
{
	AUTO_FREE char *root_link = pd_format("/proc/%d/root", pid),
	               *mountinfo = pd_format("/proc/%d/mountinfo", pid);
	int root = open(root_link, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root < 0)
		return -errno;
	*host = make_host(root, mountinfo);
	return 0;
}

struct pd_host *pd_host_new(void)
{
	struct pd_host *host = NULL;

	pd_host_of_process(1, &host);
	return host ?: make_host(open("/", O_PATH | O_DIRECTORY | O_CLOEXEC), "/proc/self/mountinfo");
}

void pd_host_free(struct pd_host *host)
{
	struct real_host *self = real(host);

	if (!host)
		return;
	tdestroy(self->memos, free_memo);
	pd_mounts_free(&self->mounts);
	vec_free(&self->remote);
	pd_close(&self->root);
	free(self->identities);
	free(self);
}
