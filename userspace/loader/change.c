// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/change.h"

#include "userspace/loader/admission.h"
#include "userspace/loader/annotations.h"
#include "userspace/loader/events.h"
#include "userspace/loader/hooks.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/probe.h"
#include "userspace/loader/publish.h"
#include "userspace/loader/release.h"
#include "userspace/loader/requirements.h"
#include "userspace/output/output.h"
#include "policy-compiler/tables/image.h"

int pd_change_begin(struct pd_change *change)
{
	int result = pd_requirements_check();

	if (result)
		return result;
	change->lock = pd_pins_lock();
	if (change->lock < 0)
		return change->lock;
	change->locked = true;
	change->records = -1;
	result = pd_pins_check_layout() ?: pd_hooks_restore_maps() ?: pd_live_open(&change->live);
	if (result || !change->live.image)
		return result;
	for (const struct pd_block *block = NULL; (block = pd_live_next(&change->live, block));)
		vec_push(&change->blocks, block);
	for (uint32_t i = 0; i < change->live.image->bindings; i++) {
		struct pd_binding binding = pd_image_bindings(change->live.image)[i];

		if (pd_cgroup_exists(binding.cgroup))
			vec_push(&change->bindings, binding);
	}
	return 0;
}

void pd_change_unlock(struct pd_change *change)
{
	if (change->locked) {
		pd_close(&change->records);
		pd_pins_unlock(&change->lock);
	}
	change->locked = false;
}

void pd_change_end(struct pd_change *change)
{
	pd_change_unlock(change);
	pd_live_close(&change->live);
	vec_free(&change->blocks);
	vec_free(&change->bindings);
	pd_strings_free(&change->bound);
}

static const struct pd_block **place_of(const struct pd_change *change, const char *name)
{
	vec_each(block, &change->blocks) {
		if (!strcmp(pd_block_name(*block), name))
			return block;
	}
	return NULL;
}

const struct pd_block *pd_change_find(const struct pd_change *change, const char *name)
{
	const struct pd_block **place = place_of(change, name);

	return place ? *place : NULL;
}

void pd_change_put(struct pd_change *change, const struct pd_block *block)
{
	const struct pd_block **place = place_of(change, pd_block_name(block));

	if (place)
		*place = block;
	else
		vec_push(&change->blocks, block);
}

bool pd_change_remove(struct pd_change *change, const char *name)
{
	const struct pd_block **place = place_of(change, name);
	size_t kept = 0;

	if (!place)
		return false;
	vec_each(binding, &change->bindings) {
		if (binding->boundary != (*place)->id)
			change->bindings.items[kept++] = *binding;
	}
	change->bindings.count = kept;
	*place = change->blocks.items[--change->blocks.count];
	return true;
}

int pd_change_bind(struct pd_change *change, const char *name, const struct pd_cgroup *cgroup)
{
	const struct pd_block *block = pd_change_find(change, name);

	if (!block)
		return pd_refuse("no boundary %s is loaded", name);
	if (!cgroup->depth)
		return pd_refuse("the root cgroup cannot be confined");
	if (cgroup->depth > PD_MAX_LEVELS)
		return pd_refuse("the cgroup %s is %zu levels deep, and only the top %d can be bound",
		                 cgroup->path, cgroup->depth, PD_MAX_LEVELS);
	vec_push(&change->bound, pd_strdup(cgroup->path));
	vec_each(binding, &change->bindings) {
		if (binding->cgroup == cgroup->id && binding->boundary == block->id &&
		    binding->cause == PD_BOUND_BY_HAND)
			return 0;
	}
	vec_push(&change->bindings, (struct pd_binding){.cgroup = cgroup->id, .boundary = block->id});
	return 0;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(pd_block_name(*(const struct pd_block *const *)left),
	              pd_block_name(*(const struct pd_block *const *)right));
}

/* In order of name, so that the same policy gives the same image. */
static int link_image(struct pd_change *change, struct pd_image **image)
{
	AUTO_FREE struct pd_block *probe = NULL;
	struct pd_compile_error error = {0};
	size_t count = change->blocks.count;
	int result = pd_change_bind_containers(change);

	if (result)
		return result;
	if (count > PD_MAX_LOADED)
		return pd_refuse("the policy would have %zu boundaries, and the limit is %d", count,
		                 PD_MAX_LOADED);
	if (change->bindings.count > PD_MAX_BINDINGS)
		return pd_refuse("the policy would have %zu bindings, and the limit is %d",
		                 change->bindings.count, PD_MAX_BINDINGS);
	result = pd_probe_compile(&probe);
	if (result)
		return result;
	vec_reserve(&change->blocks, count + 1);
	qsort(change->blocks.items, count, sizeof(const struct pd_block *), compare_names);
	change->blocks.items[count] = probe;
	result = pd_link(change->blocks.items, count + 1, change->bindings.items, change->bindings.count,
	                 image, &error);
	return result ? pd_refuse("%s", error.message) : 0;
}

int pd_change_check(struct pd_change *change)
{
	AUTO_FREE struct pd_image *image = NULL;
	bool confines_caller;

	return link_image(change, &image) ?: pd_change_admit(change, image, &confines_caller);
}

/* Once confined, this process could neither finish nor prove that the policy is in force. */
static int move_to_root_cgroup(void)
{
	AUTO_CLOSE int root = pd_cgroup_open("/");
	int result = root < 0 ? root : pd_file_write(root, "cgroup.procs", "0");

	return result ? pd_failed(result, "cannot leave the cgroup that is to be confined") : 0;
}

static int prove_enforcement(void)
{
	AUTO_FREE char *failure = pd_probe_run();

	return failure ? pd_unable("not enforcing: %s", failure) : 0;
}

static bool image_equal(const struct pd_image *one, const struct pd_image *other)
{
	return one && one->lines == other->lines && !memcmp(one, other, (size_t)one->lines * PD_LINE);
}

static int install(struct pd_change *change, const struct pd_image *image)
{
	const struct pd_live *live = &change->live;
	uint32_t old_flags = live->image ? live->image->flags : 0;
	int result = pd_hooks_ensure(old_flags | image->flags, &change->loaded_programs);

	if (!result)
		result = pd_pins_raise_layout();
	/* The live image has the probe too, so a failure can come while the policy is still unchanged. */
	if (!result && live->image)
		result = prove_enforcement();
	if (!result && !image_equal(live->image, image)) {
		result = pd_publish(live, image);
		change->published = !result;
	}
	if (!result && !live->image)
		result = prove_enforcement();
	if (result && !change->published)
		pd_hooks_trim(old_flags);
	if (result)
		return result;
	/* The change is in force, and whatever is left over now goes with the next. */
	if (!pd_publish_tidy(image, live->generation + change->published))
		pd_hooks_trim(image->flags);
	pd_taps_sweep();
	return 0;
}

int pd_change_commit(struct pd_change *change)
{
	AUTO_FREE struct pd_image *image = NULL;
	bool confines_caller = false;
	int result = link_image(change, &image) ?: pd_change_admit(change, image, &confines_caller);

	if (!result && confines_caller)
		result = move_to_root_cgroup();
	if (result)
		return result;
	result = install(change, image);
	if (!change->live.image && (result || change->trial))
		pd_hooks_remove_all();
	else
		pd_release_retired();
	return result;
}

/* Hooks go one by one, and some of them deny when others are missing. */
static void lift_all_at_once(void)
{
	AUTO_LIVE struct pd_live live = {0};
	AUTO_FREE struct pd_image *empty = NULL;
	struct pd_compile_error error;

	if (pd_pins_layout_is_readable() && !pd_live_open(&live) && live.image &&
	    !pd_link(NULL, 0, NULL, 0, &empty, &error))
		pd_publish(&live, empty);
}

int pd_unload(bool *was_loaded)
{
	AUTO_STRINGS struct pd_strings pins = {0};
	CLEANUP(pd_pins_unlock) int lock = -1;

	*was_loaded = false;
	pd_probe_tidy();
	if (access(PD_PINS, F_OK) && errno == ENOENT)
		return 0;
	lock = pd_pins_lock();
	if (lock < 0)
		return lock;
	*was_loaded = pd_directory_list(lock, ".", &pins) || pins.count;
	lift_all_at_once();
	return pd_hooks_remove_all();
}
