// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/host.h"

#include "policy-compiler/base/intern.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/host_view.h"
#include "policy-compiler/language/file_systems.h"
#include "userspace/system/clock.h"
#include "userspace/system/files.h"
#include "userspace/system/lookup_process.h"
#include "userspace/system/mountinfo.h"

#include <dirent.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* What is known of one path. */
struct memo {
	bool inspected, listed;
	int inspect_result, list_result;
	struct pd_node node;
	struct pd_listing listing;
	size_t most_entries; /* the limit under which it was listed */
};

/* How to look at what a mount shows. From the safest to the least safe. */
enum access {
	ACCESS_DIRECT,
	ACCESS_WITH_DEADLINE,
	ACCESS_TIMED_OUT,
	ACCESS_REMOTE,
	ACCESS_USERS, /* a user's own program serves it */
};

struct detour {
	const struct pd_mount *mount;
	enum access access;
};

struct identity {
	bool known;
	int result;
	uint32_t magic, root_generation;
};

struct real_host {
	struct pd_host host; /* first, so that one can be had from the other */
	int root;
	bool workload;
	struct pd_mounts mounts;
	struct pd_mounts roots_mounts; /* those that no user serves; it borrows their strings */
	int mounts_result;
	struct identity *identities; /* one for each mount */
	VEC(struct detour) detours;
	struct pd_lookup_process process;
	int64_t deadline_ms; /* for all look-ups together; 0 if there is none */
	struct pd_interned paths;
	VEC(struct memo *) memos; /* by path */
};

static struct real_host *real(struct pd_host *host)
{
	return (struct real_host *)host;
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

static struct memo *memo_of(struct real_host *host, const char *path)
{
	uint32_t number = pd_intern_bytes(&host->paths, path, strlen(path));

	if (number == host->memos.count)
		vec_push(&host->memos, pd_alloc(1, sizeof(struct memo)));
	return host->memos.items[number];
}

static void free_memo(struct memo *memo)
{
	vec_each(entry, &memo->listing)
		free(entry->name);
	vec_free(&memo->listing);
	free((char *)memo->node.target);
	free(memo);
}

/* The way to a path leads through every mount above it, so the least safe of them counts. */
static struct detour *detour_to(const struct real_host *host, const char *path)
{
	struct detour *worst = NULL;

	vec_each(detour, &host->detours)
		if (pd_path_below(path, detour->mount->point) &&
		    (!worst || detour->access > worst->access ||
		     (detour->access == worst->access &&
		      strlen(detour->mount->point) > strlen(worst->mount->point))))
			worst = detour;
	return worst;
}

static void give_up_on(struct real_host *host, uint32_t device)
{
	vec_each(detour, &host->detours)
		if (detour->mount->device == device && detour->access == ACCESS_WITH_DEADLINE)
			detour->access = ACCESS_TIMED_OUT;
}

static int look_up(struct real_host *host, const struct pd_lookup *lookup, struct pd_text *answer)
{
	struct detour *detour = detour_to(host, lookup->path);
	int result;

	switch (detour ? detour->access : ACCESS_DIRECT) {
	case ACCESS_DIRECT:
		/* A workload may have any root, and may have mounted something since. */
		if (!host->workload)
			return pd_look_up(host->root, lookup, answer);
		break;
	case ACCESS_WITH_DEADLINE:
		break;
	case ACCESS_TIMED_OUT:
		return -ETIMEDOUT;
	case ACCESS_REMOTE:
		return -EREMOTE;
	case ACCESS_USERS:
		return -EACCES;
	}
	result = pd_look_up_until(&host->process, host->root, lookup,
	                          host->deadline_ms ?: pd_now_ms() + PD_HOST_PATIENCE_MS, answer);
	if (result == -ETIMEDOUT && detour)
		give_up_on(host, detour->mount->device);
	return result;
}

static int read_node(struct real_host *host, const char *path, struct pd_node *node)
{
	AUTO_TEXT struct pd_text answer = {0};
	int result = look_up(host, &(struct pd_lookup){.type = PD_LOOK_UP_NODE, .path = path}, &answer);
	struct stat status;

	if (result)
		return result;
	memcpy(&status, answer.items, sizeof(status));
	*node = (struct pd_node){status.st_mode, status.st_uid, major(status.st_rdev), minor(status.st_rdev),
	                         S_ISLNK(status.st_mode) ? pd_strdup(answer.items + sizeof(status)) : NULL};
	return 0;
}

static int inspect(struct pd_host *host, const char *path, struct pd_node *node)
{
	struct memo *memo = memo_of(real(host), path);

	if (!memo->inspected)
		memo->inspect_result = read_node(real(host), path, &memo->node);
	memo->inspected = true;
	if (!memo->inspect_result)
		*node = memo->node;
	return memo->inspect_result;
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct pd_listed *)a)->name, ((const struct pd_listed *)b)->name);
}

static int read_listing(struct real_host *host, const char *path, size_t most, struct pd_listing *listing)
{
	AUTO_TEXT struct pd_text answer = {0};
	int result = look_up(host, &(struct pd_lookup){PD_LOOK_UP_ENTRIES, path, most}, &answer);

	for (size_t at = 0; !result && at < answer.count; at += strlen(answer.items + at + 1) + 2) {
		/* One of unknown type is offered as a link, since the caller inspects those. */
		uint32_t type = answer.items[at] == DT_UNKNOWN ? S_IFLNK : DTTOIF(answer.items[at]);

		vec_push(listing, (struct pd_listed){pd_strdup(answer.items + at + 1), type});
	}
	if (listing->count)
		qsort(listing->items, listing->count, sizeof(*listing->items), compare_entries);
	return result;
}

static int list_at_most(struct pd_host *host, const char *directory, size_t most,
                        const struct pd_listing **listing)
{
	struct memo *memo = memo_of(real(host), directory);

	if (!memo->listed || (memo->list_result == -E2BIG && most > memo->most_entries)) {
		memo->list_result = read_listing(real(host), directory, most, &memo->listing);
		memo->most_entries = most;
	}
	memo->listed = true;
	*listing = &memo->listing;
	return memo->listing.count > most ? -E2BIG : memo->list_result;
}

static int list(struct pd_host *host, const char *directory, const struct pd_listing **listing)
{
	return list_at_most(host, directory, SIZE_MAX, listing);
}

static int list_mounts(struct pd_host *host, const struct pd_mounts **mounts)
{
	*mounts = host->as_tasks_see_it ? &real(host)->mounts : &real(host)->roots_mounts;
	return real(host)->mounts_result;
}

static int read_number(struct real_host *host, enum pd_lookup_type type, const char *path, uint32_t *number)
{
	AUTO_TEXT struct pd_text answer = {0};
	int result = look_up(host, &(struct pd_lookup){.type = type, .path = path}, &answer);

	if (!result)
		memcpy(number, answer.items, sizeof(*number));
	return result;
}

static int read_identity(struct real_host *host, const struct pd_mount *mount, struct identity *identity)
{
	identity->magic = pd_file_system_magic(mount->type);
	if (!identity->magic && read_number(host, PD_LOOK_UP_MAGIC, mount->point, &identity->magic))
		return -ENODEV;
	if (identity->magic != TMPFS_MAGIC)
		return 0;
	if (strcmp(mount->root, "/") != 0)
		return -ENOENT;
	return read_number(host, PD_LOOK_UP_GENERATION, mount->point, &identity->root_generation);
}

/* Any mount of the same file system will do. */
static int identify(struct pd_host *host, const struct pd_mount *mount, uint32_t *magic,
                    uint32_t *root_generation)
{
	struct real_host *self = real(host);

	for (size_t i = 0; i < self->mounts.count; i++) {
		const struct pd_mount *candidate = &self->mounts.items[i];
		struct identity *identity = &self->identities[i];

		if (candidate->device != mount->device ||
		    (candidate->hidden && !candidate->under_users_mount))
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

/* The type only saves work. Any other than these is looked at with a deadline. */
static enum access access_to(const struct pd_mount *mount)
{
	enum pd_backing backing = pd_file_system_find(mount->type)->backing;

	/* If the host's root does not answer, neither does this program. */
	if (!strcmp(mount->point, "/"))
		return ACCESS_DIRECT;
	if (mount->served_by_user)
		return ACCESS_USERS;
	if (backing == PD_FS_SERVED)
		return ACCESS_REMOTE;
	return backing == PD_FS_IN_MEMORY ? ACCESS_DIRECT : ACCESS_WITH_DEADLINE;
}

static struct pd_host *make_host(int root, const char *mountinfo, bool workload)
{
	struct real_host *host = pd_alloc(1, sizeof(*host));

	host->host = (struct pd_host){read_file,
	                              list_files,
	                              locate,
	                              inspect,
	                              list,
	                              list_at_most,
	                              list_mounts,
	                              identify,
	                              .as_tasks_see_it = workload,
	                              .read_setting = read_file};
	host->root = root;
	host->workload = workload;
	host->mounts_result = pd_mountinfo_read(mountinfo, &host->mounts);
	host->identities = pd_alloc(host->mounts.count, sizeof(*host->identities));
	vec_each(mount, &host->mounts) {
		enum access access = mount->hidden ? ACCESS_DIRECT : access_to(mount);
		struct pd_mount uncovered = *mount;

		uncovered.hidden &= !mount->under_users_mount;
		if (!mount->served_by_user)
			vec_push(&host->roots_mounts, uncovered);
		if (access != ACCESS_DIRECT)
			vec_push(&host->detours, (struct detour){mount, access});
	}
	return &host->host;
}

static int open_host(pid_t pid, bool workload, struct pd_host **host)
{
	AUTO_FREE char *root_link = pd_format("/proc/%d/root", pid),
	               *mountinfo = pd_format("/proc/%d/mountinfo", pid);
	int root = open(root_link, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root < 0)
		return -errno;
	*host = make_host(root, mountinfo, workload);
	return 0;
}

int pd_host_of_process(pid_t pid, struct pd_host **host)
{
	return open_host(pid, true, host);
}

struct pd_host *pd_host_new(void)
{
	struct pd_host *host = NULL;

	open_host(1, false, &host);
	return host ?: make_host(open("/", O_PATH | O_DIRECTORY | O_CLOEXEC), "/proc/self/mountinfo", false);
}

void pd_host_set_deadline(struct pd_host *host, int64_t deadline_ms)
{
	real(host)->deadline_ms = deadline_ms;
}

void pd_host_free(struct pd_host *host)
{
	struct real_host *self = real(host);

	if (!host)
		return;
	vec_each(memo, &self->memos)
		free_memo(*memo);
	vec_free(&self->memos);
	pd_interned_free(&self->paths);
	pd_mounts_free(&self->mounts);
	vec_free(&self->roots_mounts);
	vec_free(&self->detours);
	pd_lookup_process_end(&self->process);
	pd_close(&self->root);
	free(self->identities);
	free(self);
}
