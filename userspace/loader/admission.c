// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/admission.h"

#include "policy-compiler/tables/roster.h"
#include "userspace/loader/requirements.h"
#include "userspace/output/block_text.h"
#include "userspace/output/output.h"
#include "userspace/system/paths.h"

#include <unistd.h>

static bool is_new(const struct pd_change *change, const struct pd_block *block)
{
	return !pd_block_equal(block, pd_live_find(&change->live, pd_block_name(block)));
}

static int check_annotations(const struct pd_change *change)
{
	vec_each(block, &change->blocks) {
		if (!pd_block_selects_by_annotation(*block) || pd_oci_hook_installed() ||
		    !is_new(change, *block))
			continue;
		pd_print_error("boundary %s selects by annotation, which does nothing without the OCI hook",
		               pd_block_name(*block));
		pd_print_hint("install the hook's paddock.json in " PD_OCI_HOOKS ", or in " PD_LOCAL_OCI_HOOKS
		              " if the engines' `hooks_dir` names that");
		return -EOPNOTSUPP;
	}
	return 0;
}

static int check_pods(const struct pd_change *change)
{
	if (!access(PD_AGENT_SETTINGS, F_OK))
		return 0;
	vec_each(block, &change->blocks) {
		if (!pd_block_names_pods(*block) || !is_new(change, *block))
			continue;
		pd_print_error("boundary %s names pods, which does nothing without the Kubernetes agent",
		               pd_block_name(*block));
		pd_print_hint("install the agent in this node's cluster first");
		return -EOPNOTSUPP;
	}
	return 0;
}

static int refuse_stack(const char *path)
{
	return pd_refuse("more than %d boundaries would stack on the cgroup %s", PD_MAX_STACKED, path);
}

/* Finds a boundary that the change puts over the process, or alters over it. `ignored` are block flags. */
static int find_newly_over(const struct pd_change *change, const struct pd_image *image, pid_t pid,
                           uint32_t ignored, struct pd_cgroup *cgroup, const struct pd_block **found)
{
	struct pd_membership before, after;
	int result = pd_cgroup_of_process(pid, cgroup);

	*found = NULL;
	if (result)
		return result;
	before = pd_cgroup_membership(change->live.image, cgroup);
	after = pd_cgroup_membership(image, cgroup);
	if (after.overflow)
		return refuse_stack(cgroup->path);
	for (unsigned i = 0; i < after.count; i++) {
		bool held_already = false;

		for (unsigned j = 0; j < before.count; j++)
			held_already |= pd_block_equal(before.instance[j].block, after.instance[i].block);
		if (!held_already && !(after.instance[i].block->flags & ignored))
			*found = after.instance[i].block;
	}
	return 0;
}

static int check_init(const struct pd_change *change, const struct pd_image *image)
{
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	const struct pd_block *block;
	int result = find_newly_over(change, image, 1, 0, &cgroup, &block);

	if (result || !block)
		return result;
	pd_print_error("boundary %s selects %s, the cgroup of PID 1", pd_block_name(block), cgroup.path);
	pd_print_hint("narrow the selector, or name that cgroup under `except`");
	return -EINVAL;
}

static int check_caller(const struct pd_change *change, const struct pd_image *image, bool *confines_caller)
{
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	const struct pd_block *block;
	int result = find_newly_over(change, image, getpid(), PD_BLOCK_AUDIT_MODE, &cgroup, &block);

	*confines_caller = block;
	if (result || !block || change->confine_self)
		return result;
	pd_print_error("boundary %s would confine this command's own cgroup, %s, and could lock you out",
	               pd_block_name(block), cgroup.path);
	pd_print_hint("run it from another cgroup, or pass --confine-self to apply or bind");
	return -EINVAL;
}

static int check_bound(const char *path, const struct pd_image *image)
{
	AUTO_CGROUP struct pd_cgroup cgroup = {0};

	pd_cgroup_foresee(path, &cgroup);
	return pd_cgroup_membership(image, &cgroup).overflow ? refuse_stack(path) : 0;
}

static bool was_crowded(const struct pd_change *change, const char *path)
{
	AUTO_CGROUP struct pd_cgroup cgroup = {0};

	pd_cgroup_foresee(path, &cgroup);
	return pd_cgroup_membership(change->live.image, &cgroup).overflow;
}

/* Only what the change itself does is refused, since others choose which cgroups there are. */
static int check_instances(struct pd_change *change, const struct pd_image *image)
{
	AUTO_INSTANCES struct pd_instances instances = {0};
	int result = pd_instances_find(image, &instances);

	change->instances = instances.count;
	vec_each(instance, &instances) {
		if (!result && !instance->block && !was_crowded(change, instance->path))
			result = refuse_stack(instance->path);
	}
	vec_each(note, &instances.notes)
		pd_print_warning("%s", *note);
	return result;
}

int pd_change_admit(struct pd_change *change, const struct pd_image *image, bool *confines_caller)
{
	int result = check_annotations(change) ?: check_pods(change) ?: check_init(change, image);

	vec_each(path, &change->bound)
		result = result ?: check_bound(*path, image);
	if (!result)
		result = check_caller(change, image, confines_caller);
	return result || change->quick ? result : check_instances(change, image);
}
