// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/release.h"

#include "userspace/loader/hooks.h"
#include "userspace/loader/pins.h"
#include "userspace/output.h"

#define POLL_MICROSECONDS 5000
#define PROGRAM_POLLS 12000
/* A reader of the log may hold a map for as long as it likes. */
#define MAP_POLLS 400

typedef VEC(uint32_t) id_list;

/* Asking for the next ID takes no reference, so it cannot itself delay the release. */
static bool await_release(const id_list *ids, int (*next_id)(uint32_t, uint32_t *), unsigned polls)
{
	vec_each(id, ids) {
		for (uint32_t next; !next_id(*id - 1, &next) && next == *id; usleep(POLL_MICROSECONDS)) {
			if (!polls--)
				return false;
		}
	}
	return true;
}

/* The program behind a pinned link or program; its ID is 0 for anything else. */
static struct bpf_prog_info program_behind(const char *path)
{
	AUTO_CLOSE int pinned = bpf_obj_get(path), linked = -1;
	struct bpf_prog_info program = {0};
	struct bpf_link_info link = {0};
	uint32_t size = sizeof(link);

	if (!strstr(path, PD_PROGRAM_SUFFIX)) {
		if (pinned < 0 || bpf_obj_get_info_by_fd(pinned, &link, &size))
			return program;
		linked = bpf_prog_get_fd_by_id(link.prog_id);
	}
	size = sizeof(program);
	bpf_obj_get_info_by_fd(linked >= 0 ? linked : pinned, &program, &size);
	return program;
}

static int release_programs(const char *directory, bool only_deniers)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = pd_directory_list(AT_FDCWD, directory, &names);
	id_list ids = {0};

	for (size_t i = 0; !result && i < names.count; i++) {
		AUTO_FREE char *path = pd_format("%s/%s", directory, names.items[i]);
		struct bpf_prog_info program = program_behind(path);

		if (only_deniers && program.type != BPF_PROG_TYPE_LSM)
			continue;
		if (program.id)
			vec_push(&ids, program.id);
		result = pd_tree_remove(AT_FDCWD, path);
	}
	if (!await_release(&ids, bpf_prog_get_next_id, PROGRAM_POLLS))
		pd_print_warning("another process still holds a program that was in %s", directory);
	vec_free(&ids);
	return result;
}

int pd_release_hooks(const char *directory)
{
	/* Those that deny go first, since they rely on what the others note. */
	int result = release_programs(directory, true) ?: release_programs(directory, false);

	if (!result || result == -ENOTDIR)
		result = pd_tree_remove(AT_FDCWD, directory);
	return result && result != -ENOENT ? pd_failed(result, "cannot remove %s", directory) : 0;
}

int pd_release_maps(const char *directory)
{
	AUTO_STRINGS struct pd_strings names = {0};
	id_list ids = {0};
	int result;

	pd_directory_list(AT_FDCWD, directory, &names);
	vec_each(name, &names) {
		AUTO_FREE char *path = pd_format("%s/%s", directory, *name);
		AUTO_CLOSE int map = bpf_obj_get(path);

		if (pd_map_id(map))
			vec_push(&ids, pd_map_id(map));
	}
	result = pd_tree_remove(AT_FDCWD, directory);
	if (!result)
		await_release(&ids, bpf_map_get_next_id, MAP_POLLS);
	vec_free(&ids);
	return result ? pd_failed(result, "cannot remove %s", directory) : 0;
}
