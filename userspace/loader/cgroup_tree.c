// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/cgroup_tree.h"

#include "userspace/loader/pins.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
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

/* The cgroup whose children are to be visited. */
struct parent {
	const char *path;
	size_t depth;
	bool tenant_made;
	long *allowance; /* what is left of PD_MAX_WALKED_FOR_USER, in a user's subtree; else NULL */
	int made_cgroups;
};

static int is_child(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int walk_below(struct pd_cgroup_walk *walk, int above, const char *name, struct parent parent);

static int walk_child(struct pd_cgroup_walk *walk, int directory, const struct dirent *child,
                      struct parent parent)
{
	AUTO_FREE char *path = pd_format("%s/%s", parent.path, child->d_name);
	bool inside = made_inside(parent.made_cgroups, child->d_ino);

	/* A cgroup's name may be thousands of bytes long, so a long path counts as several. */
	if (parent.allowance && (*parent.allowance -= 1 + (long)strlen(path) / (2 * NAME_MAX)) < 0)
		return 0;
	walk->level[parent.depth] = (struct pd_cgroup_level){child->d_name, child->d_ino, inside};
	walk->path = parent.path = path;
	walk->depth = ++parent.depth;
	walk->tenant_made = parent.tenant_made = parent.tenant_made || inside || parent.allowance;
	if (!walk->visit(walk) || parent.depth == PD_MAX_LEVELS)
		return 0;
	return walk_below(walk, directory, child->d_name, parent);
}

static int walk_below(struct pd_cgroup_walk *walk, int above, const char *name, struct parent parent)
{
	AUTO_FREE struct dirent **children = NULL;
	long allowance = PD_MAX_WALKED_FOR_USER;
	AUTO_CLOSE int directory = -1;
	struct stat status = {0};
	int count, result = 0;

	/* Most cgroups have no child, which the link count shows without listing their many files. */
	if (!fstatat(above, name, &status, 0) && status.st_nlink == 2)
		return 0;
	if (status.st_uid && parent.depth && !parent.allowance)
		parent.allowance = &allowance;
	directory = openat(above, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	count = directory < 0 ? -1 : scandirat(directory, ".", &children, is_child, versionsort);
	if (count < 0)
		return errno == ENOENT || errno == ENODEV
		               ? 0
		               : pd_failed(errno, "cannot list the cgroup %s", name);
	for (int i = 0; i < count; i++) {
		if (!result && (!parent.allowance || *parent.allowance >= 0))
			result = walk_child(walk, directory, children[i], parent);
		free(children[i]);
	}
	if (allowance < 0 && walk->notes)
		vec_push(walk->notes,
		         pd_format(
		                 "user %u has too many cgroups in %s to list them all; the rest are confined "
		                 "as usual",
		                 status.st_uid, parent.path));
	return result;
}

int pd_cgroups_walk(struct pd_cgroup_walk *walk)
{
	AUTO_CLOSE int made_cgroups = pd_map_open("made_cgroups");

	if (!pd_cgroup_mount())
		return pd_unable("the root of the cgroup v2 tree is not visible here: see `paddock doctor`");
	return walk_below(walk, AT_FDCWD, pd_cgroup_mount(),
	                  (struct parent){.path = "", .made_cgroups = made_cgroups});
}
