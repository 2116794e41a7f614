// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/membership.h"

#include "userspace/loader/pins.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"

#include <dirent.h>
#include <sys/stat.h>

static bool made_inside(int made_cgroups, uint64_t id)
{
	uint8_t value;

	return made_cgroups >= 0 && !bpf_map_lookup_elem(made_cgroups, &id, &value);
}

void pd_cgroup_foresee(const char *path, struct pd_cgroup *cgroup)
{
	AUTO_CLOSE int made_cgroups = pd_map_open("made_cgroups");
	struct pd_text plain = {0};
	char *rest = pd_strdup(path);

	*cgroup = (struct pd_cgroup){.id = PD_ROOT_CGROUP_ID, .names = rest};
	for (const char *name; (name = strsep(&rest, "/"));) {
		if (!*name || !strcmp(name, "."))
			continue;
		pd_text_printf(&plain, "/%s", name);
		cgroup->id = strcmp(name, "..") != 0 && cgroup->id ? pd_cgroup_id(plain.items) : 0;
		if (cgroup->depth < PD_MAX_LEVELS)
			cgroup->level[cgroup->depth] = (struct pd_cgroup_level){
			        name, cgroup->id, made_inside(made_cgroups, cgroup->id)};
		cgroup->depth++;
	}
	cgroup->path = cgroup->depth ? pd_text_take(&plain) : pd_strdup("/");
}

static int find_exactly(const char *path, struct pd_cgroup *cgroup)
{
	if (!pd_cgroup_mount())
		return pd_unable("the root of the cgroup v2 tree is not visible here: see `paddock doctor`");
	pd_cgroup_foresee(path, cgroup);
	if (cgroup->id)
		return 0;
	pd_cgroup_free(cgroup);
	return pd_refuse("there is no cgroup %s below %s", path, pd_cgroup_mount());
}

int pd_cgroup_find(const char *path, struct pd_cgroup *cgroup)
{
	return find_exactly(pd_cgroup_relative(path), cgroup);
}

int pd_cgroup_of_process(pid_t pid, struct pd_cgroup *cgroup)
{
	AUTO_FREE char *path = NULL;
	int result = pd_cgroup_path_of_process(pid, &path);

	if (result == -ESRCH)
		return pd_refuse("there is no process %d", pid);
	if (result)
		return pd_failed(result, "cannot find the cgroup of process %d", pid);
	return find_exactly(path, cgroup);
}

void pd_cgroup_free(struct pd_cgroup *cgroup)
{
	free(cgroup->path);
	free(cgroup->names);
	*cgroup = (struct pd_cgroup){0};
}

struct pd_membership pd_cgroup_membership(const struct pd_image *image, const struct pd_cgroup *cgroup)
{
	if (!image)
		return (struct pd_membership){0};
	return pd_evaluate_cgroup(image, cgroup->level,
	                          cgroup->depth < PD_MAX_LEVELS ? cgroup->depth : PD_MAX_LEVELS);
}

struct cgroup_walk {
	const struct pd_image *image;
	struct pd_instances *instances;
	struct pd_cgroup_level level[PD_MAX_LEVELS];
	int made_cgroups;
};

static void add_instance(struct cgroup_walk *walk, size_t depth, const struct pd_block *block, bool named)
{
	struct pd_text path = {0};

	for (size_t i = 0; i < depth; i++)
		pd_text_printf(&path, "/%s", walk->level[i].name);
	vec_push(walk->instances,
	         (struct pd_instance){block, pd_text_take(&path), walk->level[depth - 1].id, named});
}

/* Returns whether to look below it. */
static bool visit(struct cgroup_walk *walk, size_t depth)
{
	struct pd_membership membership = pd_evaluate_cgroup(walk->image, walk->level, depth);

	if (membership.overflow) {
		add_instance(walk, depth, NULL, false);
		return false;
	}
	for (unsigned i = 0; i < membership.count; i++) {
		const struct pd_block *block = membership.instance[i].block;

		if (membership.instance[i].level == depth && !(block->flags & PD_BLOCK_PROBE))
			add_instance(walk, depth, block, membership.instance[i].named);
	}
	return depth < PD_MAX_LEVELS;
}

static int is_child(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int walk_below(struct cgroup_walk *walk, int parent, const char *name, size_t depth)
{
	AUTO_FREE struct dirent **children = NULL;
	AUTO_CLOSE int directory = -1;
	struct stat status;
	int count, result = 0;

	/* Most cgroups have no child, which the link count shows without listing their many files. */
	if (!fstatat(parent, name, &status, 0) && status.st_nlink == 2)
		return 0;
	directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	count = directory < 0 ? -1 : scandirat(directory, ".", &children, is_child, versionsort);
	if (count < 0)
		return errno == ENOENT || errno == ENODEV
		               ? 0
		               : pd_failed(errno, "cannot list the cgroup %s", name);
	for (int i = 0; i < count; i++) {
		struct dirent *child = children[i];

		walk->level[depth] = (struct pd_cgroup_level){child->d_name, child->d_ino,
		                                              made_inside(walk->made_cgroups, child->d_ino)};
		if (!result && visit(walk, depth + 1))
			result = walk_below(walk, directory, child->d_name, depth + 1);
		free(child);
	}
	return result;
}

int pd_instances_find(const struct pd_image *image, struct pd_instances *instances)
{
	AUTO_CLOSE int made_cgroups = pd_map_open("made_cgroups");
	struct cgroup_walk walk = {.image = image, .instances = instances, .made_cgroups = made_cgroups};

	if (!image)
		return 0;
	if (!pd_cgroup_mount())
		return pd_unable("the root of the cgroup v2 tree is not visible here: see `paddock doctor`");
	return walk_below(&walk, AT_FDCWD, pd_cgroup_mount(), 0);
}

void pd_instances_free(struct pd_instances *instances)
{
	vec_each(instance, instances)
		free(instance->path);
	vec_free(instances);
}
