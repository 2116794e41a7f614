// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/release.h"

#include "userspace/loader/grace.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/programs.h"
#include "userspace/output/output.h"

#include <glob.h>
#include <sys/stat.h>

#define SET_ASIDE PD_PINS "-retired-"
#define LINK_SECONDS 60
/* A reader of the log may hold a map for as long as it likes. */
#define MAP_SECONDS 2

/* Its ID is 0 unless `path` is a pinned link. */
static struct bpf_link_info link_at(const char *path, int pinned)
{
	struct bpf_link_info link = {0};
	uint32_t size = sizeof(link);

	if (!strstr(path, PD_PROGRAM_SUFFIX))
		bpf_obj_get_info_by_fd(pinned, &link, &size);
	return link;
}

static int retire(int program, uint32_t id)
{
	AUTO_FREE char *path = pd_format(PD_RETIRED "/%u", id);

	if (mkdir(PD_RETIRED, 0700) && errno != EEXIST)
		return -errno;
	return bpf_obj_pin(program, path) && errno != EEXIST ? -errno : 0;
}

static int release_pin(const char *path, bool only_deniers)
{
	AUTO_CLOSE int pinned = bpf_obj_get(path);
	struct bpf_link_info link = link_at(path, pinned);
	AUTO_CLOSE int linked = link.id ? bpf_prog_get_fd_by_id(link.prog_id) : -1;
	int program = link.id ? linked : pinned, result;
	struct bpf_prog_info info = {0};
	uint32_t size = sizeof(info);

	bpf_obj_get_info_by_fd(program, &info, &size);
	if (only_deniers && info.type != BPF_PROG_TYPE_LSM)
		return 0;
	result = (info.id ? retire(program, info.id) : 0) ?: pd_tree_remove(AT_FDCWD, path);
	/* As the last reference, this returns only when the link is detached. The pin's would not wait. */
	pd_close(&pinned);
	if (!result && link.id && !pd_await_gone(link.id, bpf_link_get_next_id, LINK_SECONDS))
		pd_print_warning("another process still holds the link that was %s", path);
	return result;
}

static int release_pins(const char *directory, bool only_deniers)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = pd_directory_list(AT_FDCWD, directory, &names);

	for (size_t i = 0; !result && i < names.count; i++) {
		AUTO_FREE char *path = pd_format("%s/%s", directory, names.items[i]);

		result = release_pin(path, only_deniers);
	}
	return result;
}

int pd_release_hooks(const char *directory)
{
	/* Those that deny go first, since they rely on what the others note. */
	int result = release_pins(directory, true) ?: release_pins(directory, false);

	if (!result || result == -ENOTDIR)
		result = pd_tree_remove(AT_FDCWD, directory);
	return result && result != -ENOENT ? pd_failed(result, "cannot remove %s", directory) : 0;
}

/* Anybody may make a directory in a bpffs that was mounted with the default mode, so only root's count. */
static void list_retired(struct pd_strings *directories)
{
	CLEANUP(globfree) glob_t found = {0};
	struct stat status;

	glob("{" PD_RETIRED "," SET_ASIDE "*}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (!lstat(found.gl_pathv[i], &status) && S_ISDIR(status.st_mode) && !status.st_uid)
			vec_push(directories, pd_strdup(found.gl_pathv[i]));
	}
}

bool pd_any_retired(void)
{
	AUTO_STRINGS struct pd_strings directories = {0};

	list_retired(&directories);
	return directories.count;
}

/* To the packages and to the Kubernetes hook, paddock is loaded for as long as PD_PINS exists. */
static void set_aside(void)
{
	char place[] = SET_ASIDE "XXXXXX";

	if (mkdtemp(place) && rename(PD_RETIRED, place))
		rmdir(place);
}

void pd_release_retired(void)
{
	AUTO_STRINGS struct pd_strings directories = {0};
	int result;

	list_retired(&directories);
	result = directories.count ? pd_await_trampolines() : 0;
	vec_each(directory, &directories)
		result = result ?: pd_tree_remove(AT_FDCWD, *directory);
	if (!result)
		return;
	set_aside();
	pd_print_warning("detached programs stay in " SET_ASIDE
	                 "* until the next change or unload, since a task may still call them: %s",
	                 strerror(-result));
}

int pd_release_maps(const char *directory)
{
	AUTO_STRINGS struct pd_strings names = {0};
	VEC(uint32_t) ids = {0};
	int result;

	pd_directory_list(AT_FDCWD, directory, &names);
	vec_each(name, &names) {
		AUTO_FREE char *path = pd_format("%s/%s", directory, *name);
		AUTO_CLOSE int map = bpf_obj_get(path);

		if (pd_map_id(map))
			vec_push(&ids, pd_map_id(map));
	}
	result = pd_tree_remove(AT_FDCWD, directory);
	vec_each(id, &ids) {
		if (result || !pd_await_gone(*id, bpf_map_get_next_id, MAP_SECONDS))
			break;
	}
	vec_free(&ids);
	return result ? pd_failed(result, "cannot remove %s", directory) : 0;
}
