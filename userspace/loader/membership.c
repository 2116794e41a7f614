// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/membership.h"

#include "userspace/output/output.h"

struct pd_membership pd_cgroup_membership(const struct pd_image *image, const struct pd_cgroup *cgroup)
{
	if (!image)
		return (struct pd_membership){0};
	return pd_evaluate_cgroup(image, cgroup->level,
	                          cgroup->depth < PD_MAX_LEVELS ? cgroup->depth : PD_MAX_LEVELS);
}

struct search {
	const struct pd_image *image;
	struct pd_instances *instances;
	char *first_crowded; /* of those that tenants made */
	size_t crowded;
};

static void add_instance(const struct pd_cgroup_walk *walk, const struct pd_block *block, bool named)
{
	struct search *search = walk->context;

	vec_push(search->instances,
	         (struct pd_instance){block, pd_strdup(walk->path), walk->level[walk->depth - 1].id, named});
}

static bool visit(struct pd_cgroup_walk *walk)
{
	struct search *search = walk->context;
	struct pd_membership membership = pd_evaluate_cgroup(search->image, walk->level, walk->depth);

	if (membership.overflow) {
		if (!walk->tenant_made)
			add_instance(walk, NULL, false);
		else if (!search->crowded++)
			search->first_crowded = pd_strdup(walk->path);
		return false;
	}
	for (unsigned i = 0; i < membership.count; i++) {
		const struct pd_block *block = membership.instance[i].block;

		if (membership.instance[i].level == walk->depth && !(block->flags & PD_BLOCK_PROBE))
			add_instance(walk, block, membership.instance[i].named);
	}
	return true;
}

int pd_instances_find(const struct pd_image *image, struct pd_instances *instances)
{
	struct search search = {.image = image, .instances = instances};
	struct pd_cgroup_walk walk = {.visit = visit, .context = &search, .notes = &instances->notes};
	int result = image ? pd_cgroups_walk(&walk) : 0;

	if (search.crowded)
		vec_push(&instances->notes,
		         pd_format("more than %d boundaries stack on %zu %s that tenants made, as on %s; "
		                   "tasks there are denied everything",
		                   PD_MAX_STACKED, search.crowded,
		                   pd_plural(search.crowded, "cgroup", "cgroups"), search.first_crowded));
	free(search.first_crowded);
	return result;
}

void pd_instances_free(struct pd_instances *instances)
{
	vec_each(instance, instances)
		free(instance->path);
	vec_free(instances);
	pd_strings_free(&instances->notes);
}
