// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/hooks.h"

#include "bpf-lsm/base/variants.h"
#include "userspace/loader/live.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/programs.h"
#include "userspace/loader/release.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"

#include <string.h>
#include <sys/stat.h>

/* These cost every task on the host something, so they are attached only while a boundary needs them. */
static const struct optional_hook {
	const char *name;
	uint32_t needed_by;
	enum bpf_attach_type type;
	const char *formerly; /* its name in earlier builds, which always attached it */
} optional_hooks[] = {
        {"optional_cgroup_moves", PD_BLOCK_MANAGES_CGROUPS, BPF_LSM_MAC, NULL},
        {"optional_work_mkdir", PD_BLOCK_USER_NAMESPACES, BPF_LSM_MAC, NULL},
        {"optional_work_rmdir", PD_BLOCK_USER_NAMESPACES, BPF_LSM_MAC, NULL},
        {"optional_work_unlink", PD_BLOCK_USER_NAMESPACES, BPF_LSM_MAC, NULL},
        {"optional_accept", PD_BLOCK_JUDGES_ACCEPT, BPF_LSM_MAC, "pd_socket_accept"},
        {"optional_ingress", PD_BLOCK_JUDGES_ACCEPT | PD_BLOCK_QUARANTINE, BPF_CGROUP_INET_INGRESS, NULL},
        {"optional_egress", PD_BLOCK_QUARANTINE, BPF_CGROUP_INET_EGRESS, NULL},
        {"optional_questions", PD_BLOCK_LEARNS_NAMES, BPF_CGROUP_INET_EGRESS, NULL},
        {"optional_answers", PD_BLOCK_LEARNS_NAMES, BPF_CGROUP_INET_INGRESS, NULL},
        {0},
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static void list_pins(const char *start, struct pd_strings *paths)
{
	AUTO_STRINGS struct pd_strings names = {0};

	pd_directory_list(AT_FDCWD, PD_PINS, &names);
	vec_each(name, &names) {
		AUTO_FREE char *path = pd_format(PD_PINS "/%s", *name);

		if (starts_with(path, start))
			vec_push(paths, pd_strdup(path));
	}
}

static bool is_this_build(const char *load)
{
	return starts_with(load + strlen(PD_LOAD_PREFIX), pd_programs_digest());
}

static bool has_program(const char *load, const char *name)
{
	AUTO_FREE char *path = pd_format("%s/%s" PD_PROGRAM_SUFFIX, load, name);

	return !access(path, F_OK);
}

/* Only the extended programs include this one, in whichever build. */
static bool is_extended(const char *load)
{
	return has_program(load, "optional_answers");
}

static bool can_enforce(const char *load, uint32_t flags)
{
	return !(flags & PD_EXTENDED_FLAGS) || is_extended(load);
}

static bool is_attached(const char *load, const char *name)
{
	AUTO_FREE char *path = pd_format("%s/%s", load, name);
	AUTO_CLOSE int link = bpf_obj_get(path);
	struct bpf_link_info info = {0};
	uint32_t size = sizeof(info);

	if (link < 0 || bpf_obj_get_info_by_fd(link, &info, &size))
		return false;
	/* Only a link to a cgroup can be detached while it is pinned. */
	return info.type != BPF_LINK_TYPE_CGROUP || info.cgroup.cgroup_id;
}

/* Takes the next NAME=ID from a `maps` label. */
static const char *next_map(char **rest, uint32_t *id)
{
	char *entry = strsep(rest, " "), *name = strsep(&entry, "=");

	*id = entry ? strtoul(entry, NULL, 10) : 0;
	return name;
}

static unsigned inspect_load(const char *load, uint32_t flags, struct pd_strings *problems)
{
	AUTO_FREE char *required = pd_label_read(load, "required"), *maps = pd_label_read(load, "maps");
	unsigned attached = 0;
	char *rest = required;
	const char *name;
	uint32_t id;

	if (!required || !maps)
		vec_push(problems, pd_format("the list of hooks in %s is missing", load));
	if (!can_enforce(load, flags))
		vec_push(problems,
		         pd_strdup("the policy needs the extended programs, which are not all pinned"));
	while ((name = strsep(&rest, " "))) {
		if (is_attached(load, name))
			attached++;
		else
			vec_push(problems, pd_format("the hook %s is not attached", name));
	}
	for (const struct optional_hook *hook = optional_hooks; hook->name; hook++) {
		if (is_attached(load, hook->name))
			attached++;
		else if (flags & hook->needed_by && !(hook->formerly && is_attached(load, hook->formerly)))
			vec_push(problems, pd_format("the hook %s is not attached", hook->name));
		/* An earlier build may not have it. */
		if (is_this_build(load) && can_enforce(load, hook->needed_by) &&
		    !has_program(load, hook->name))
			vec_push(problems, pd_format("the program %s is not pinned", hook->name));
	}
	for (rest = maps; (name = next_map(&rest, &id));) {
		AUTO_CLOSE int map = pd_map_open(name);

		if (pd_map_id(map) != id)
			vec_push(problems, pd_format("the map %s that the hooks use is not pinned", name));
	}
	return attached;
}

struct pd_hooks pd_hooks_inspect(uint32_t flags, struct pd_strings *problems)
{
	AUTO_STRINGS struct pd_strings loads = {0}, fewest = {0};
	struct pd_hooks best = {0};

	list_pins(PD_LOAD_PREFIX, &loads);
	if (!loads.count)
		vec_push(problems, pd_strdup("no hook is attached"));
	vec_each(load, &loads) {
		AUTO_STRINGS struct pd_strings found = {0};
		unsigned attached = inspect_load(*load, flags, &found);

		if (load != loads.items && found.count >= fewest.count)
			continue;
		best = (struct pd_hooks){attached, is_this_build(*load)};
		pd_strings_free(&fewest);
		fewest = found;
		found = (struct pd_strings){0};
	}
	vec_each(problem, &fewest)
		vec_push(problems, pd_strdup(*problem));
	return best;
}

int pd_hooks_restore_maps(void)
{
	AUTO_STRINGS struct pd_strings loads = {0};

	list_pins(PD_LOAD_PREFIX, &loads);
	vec_each(load, &loads) {
		AUTO_FREE char *maps = pd_label_read(*load, "maps");
		char *rest = maps;
		const char *name;
		uint32_t id;

		while ((name = next_map(&rest, &id))) {
			AUTO_FREE char *path = pd_format(PD_PINNED_MAPS "/%s", name);
			AUTO_CLOSE int map = access(path, F_OK) ? bpf_map_get_fd_by_id(id) : -1;
			int result = map < 0 ? 0 : pd_pins_prepare();

			if (result)
				return result;
			if (map >= 0 && bpf_obj_pin(map, path))
				return pd_failed(errno, "cannot pin %s again", path);
		}
	}
	return 0;
}

static int attach_optional(const char *load, const struct optional_hook *hook)
{
	AUTO_FREE char *path = pd_format("%s/%s", load, hook->name);
	AUTO_FREE char *program_path = pd_format("%s" PD_PROGRAM_SUFFIX, path);
	AUTO_CLOSE int program = bpf_obj_get(program_path), root = pd_cgroup_open("/"), link = -1;

	if (program < 0)
		return pd_failed(program, "cannot open %s", program_path);
	link = bpf_link_create(program, hook->type == BPF_LSM_MAC ? 0 : root, hook->type, NULL);
	if (link < 0)
		return pd_failed(link, "cannot attach %s", hook->name);
	unlink(path);
	return bpf_obj_pin(link, path) ? pd_failed(errno, "cannot pin %s", path) : 0;
}

static int attach_needed(const char *load, uint32_t flags)
{
	int result = 0;

	for (const struct optional_hook *hook = optional_hooks; hook->name; hook++) {
		if (!result && flags & hook->needed_by && !is_attached(load, hook->name))
			result = attach_optional(load, hook);
	}
	return result;
}

static int write_labels(const struct pd_strings *attached)
{
	AUTO_TEXT struct pd_text required = {0}, maps = {0};
	AUTO_STRINGS struct pd_strings names = {0};
	int result = pd_directory_list(AT_FDCWD, PD_PINNED_MAPS, &names);

	if (result || !names.count || !attached->count)
		return pd_failed(result ?: ENOENT, "the load left no map or no link");
	vec_each(name, attached)
		pd_text_printf(&required, "%s%s", required.count ? " " : "", *name);
	vec_each(name, &names) {
		AUTO_CLOSE int map = pd_map_open(*name);

		pd_text_printf(&maps, "%s%s=%u", maps.count ? " " : "", *name, pd_map_id(map));
	}
	return pd_label_write(PD_UNFINISHED_LOAD, "required", required.items)
	               ?: pd_label_write(PD_UNFINISHED_LOAD, "maps", maps.items);
}

static int load_afresh(const char *load, uint32_t flags, bool extended)
{
	AUTO_STRINGS struct pd_strings attached = {0};
	int result = pd_pins_prepare();

	if (!result && mkdir(PD_UNFINISHED_LOAD, 0700))
		result = pd_failed(errno, "cannot make " PD_UNFINISHED_LOAD);
	if (!result)
		result = pd_programs_load(PD_UNFINISHED_LOAD, extended, &attached);
	if (!result)
		result = attach_needed(PD_UNFINISHED_LOAD, flags) ?: write_labels(&attached);
	if (!result && rename(PD_UNFINISHED_LOAD, load))
		result = pd_failed(errno, "cannot make %s", load);
	if (result)
		pd_release_hooks(PD_UNFINISHED_LOAD);
	return result;
}

/* The extended programs stay once they are loaded, since tasks and sockets keep state that only they tend. */
static bool wants_extended(const struct pd_strings *loads, uint32_t flags)
{
	vec_each(load, loads) {
		if (is_extended(*load))
			return true;
	}
	return flags & PD_EXTENDED_FLAGS;
}

/* A sound load of this build, or else an unused name for one. */
static char *choose_load(const struct pd_strings *loads, bool extended)
{
	vec_each(load, loads) {
		AUTO_STRINGS struct pd_strings problems = {0};

		if (!is_this_build(*load) || is_extended(*load) != extended)
			continue;
		inspect_load(*load, 0, &problems);
		if (!problems.count)
			return pd_strdup(*load);
	}
	for (unsigned serial = 1;; serial++) {
		char *load = pd_format(PD_LOAD_PREFIX "%s-%u", pd_programs_digest(), serial);

		if (access(load, F_OK))
			return load;
		free(load);
	}
}

int pd_hooks_ensure(uint32_t flags, bool *loaded)
{
	AUTO_STRINGS struct pd_strings loads = {0};
	AUTO_FREE char *chosen = NULL;
	int result = pd_release_hooks(PD_UNFINISHED_LOAD);
	bool extended;

	if (result)
		return result;
	list_pins(PD_LOAD_PREFIX, &loads);
	extended = wants_extended(&loads, flags);
	chosen = choose_load(&loads, extended);
	*loaded = access(chosen, F_OK) != 0;
	result = *loaded ? pd_live_check_reach() ?: load_afresh(chosen, flags, extended)
	                 : attach_needed(chosen, flags);
	vec_each(load, &loads) {
		if (!result && strcmp(*load, chosen) != 0)
			result = pd_release_hooks(*load);
	}
	return result;
}

/* There are two if a loader was killed between attaching the extended programs and detaching the basic. */
static int list_own_loads(struct pd_strings *loads, size_t most)
{
	bool own;

	list_pins(PD_LOAD_PREFIX, loads);
	own = loads->count && loads->count <= most;
	vec_each(load, loads)
		own &= is_this_build(*load);
	return own ? 0
	           : pd_unable("the attached programs are not this build's alone: run `paddock apply` first");
}

int pd_hooks_extend(uint32_t old_flags, uint32_t flags, bool *loaded)
{
	AUTO_STRINGS struct pd_strings loads = {0};
	int result = list_own_loads(&loads, 2);
	const char *load = result ? NULL : loads.items[0];

	if (!result && (loads.count > 1 || !can_enforce(load, flags)))
		return pd_hooks_ensure(old_flags | flags, loaded);
	for (const struct optional_hook *hook = optional_hooks; !result && hook->name; hook++) {
		if (flags & hook->needed_by && !(old_flags & hook->needed_by) &&
		    !is_attached(load, hook->name))
			result = attach_optional(load, hook);
	}
	return result;
}

int pd_hooks_list(uint32_t flags, struct pd_strings *attached, struct pd_strings *unattached)
{
	AUTO_STRINGS struct pd_strings loads = {0};
	int result = list_own_loads(&loads, 1);
	const char *load = result ? NULL : loads.items[0];
	AUTO_FREE char *required = result ? NULL : pd_label_read(load, "required");
	char *rest = required;

	if (!required)
		return result ?: pd_unable("the list of hooks in %s is missing", load);
	for (const char *name; (name = strsep(&rest, " "));) {
		struct pd_strings *list = is_attached(load, name) ? attached : unattached;

		vec_push(list, pd_strdup(name));
	}
	for (const struct optional_hook *hook = optional_hooks; hook->name; hook++) {
		struct pd_strings *list = is_attached(load, hook->name) ? attached : unattached;

		if (flags & hook->needed_by)
			vec_push(list, pd_strdup(hook->name));
	}
	return 0;
}

void pd_hooks_trim(uint32_t flags)
{
	AUTO_STRINGS struct pd_strings loads = {0};

	list_pins(PD_LOAD_PREFIX, &loads);
	vec_each(load, &loads) {
		for (const struct optional_hook *hook = optional_hooks; hook->name; hook++) {
			AUTO_FREE char *path = pd_format("%s/%s", *load, hook->name);

			if (!(flags & hook->needed_by))
				unlink(path);
		}
	}
}

int pd_hooks_remove_all(void)
{
	AUTO_STRINGS struct pd_strings loads = {0}, rest = {0};
	int result = pd_release_hooks(PD_UNFINISHED_LOAD);

	list_pins(PD_LOAD_PREFIX, &loads);
	vec_each(load, &loads)
		result = result ?: pd_release_hooks(*load);
	pd_release_retired();
	result = result ?: pd_release_maps(PD_PINNED_MAPS);
	list_pins("", &rest);
	vec_each(path, &rest) {
		int removed = result || !strcmp(*path, PD_RETIRED) ? 0 : pd_tree_remove(AT_FDCWD, *path);

		if (removed)
			result = pd_failed(removed, "cannot remove %s", *path);
	}
	return result;
}
