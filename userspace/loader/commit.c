// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/commit.h"

#include "policy-compiler/parse/launchers.h"
#include "policy-compiler/tables/image.h"
#include "userspace/loader/admission.h"
#include "userspace/loader/annotations.h"
#include "userspace/loader/confinement.h"
#include "userspace/loader/hooks.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/probe.h"
#include "userspace/loader/publish.h"
#include "userspace/loader/release.h"
#include "userspace/loader/strays.h"
#include "userspace/loader/tap.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"

static int compare_names(const void *left, const void *right)
{
	return strcmp(pd_block_name(*(const struct pd_block *const *)left),
	              pd_block_name(*(const struct pd_block *const *)right));
}

/* In order of name, so that the same policy gives the same image. */
static int link_image(struct pd_change *change, struct pd_image **image)
{
	AUTO_FREE struct pd_block *probe = NULL;
	AUTO_LAUNCHERS struct pd_launchers launchers = {0};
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
	pd_launchers_add_shipped(&launchers);
	pd_launchers_add_all(&launchers, &change->launchers, NULL);
	result = pd_link(change->blocks.items, count + 1, change->bindings.items, change->bindings.count,
	                 &launchers, image, &error);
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
	bool as_attached = change->as_attached && live->image;
	int result = as_attached ? pd_hooks_extend(old_flags, image->flags, &change->loaded_programs)
	                         : pd_hooks_ensure(old_flags | image->flags, &change->loaded_programs);

	if (!result)
		result = pd_pins_raise_layout();
	/* The live image has the probe too, so a failure can come while the policy is still unchanged. */
	if (!result && live->image && (!as_attached || change->loaded_programs))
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
	if (!change->live.image && result) {
		pd_hooks_remove_all();
		return result;
	}
	if (!result || change->published)
		pd_confinement_save(image);
	pd_release_retired();
	return result;
}

int pd_change_unload_if_empty(const struct pd_change *change)
{
	if (change->blocks.count)
		return 0;
	pd_confinement_forget();
	return pd_hooks_remove_all();
}

/* Hooks go one by one, and some of them deny when others are missing. */
static void lift_all_at_once(void)
{
	AUTO_LIVE struct pd_live live = {0};
	AUTO_FREE struct pd_image *empty = NULL;
	struct pd_compile_error error;

	if (pd_pins_layout_is_readable() && !pd_live_open(&live) && live.image &&
	    !pd_link(NULL, 0, NULL, 0, NULL, &empty, &error))
		pd_publish(&live, empty);
}

static bool uses_pinned_maps(struct pd_strays strays)
{
	AUTO_CLOSE int control = pd_map_open("control");

	return strays.hooks && strays.control == pd_map_id(control);
}

int pd_unload(bool *was_loaded)
{
	AUTO_STRINGS struct pd_strings pins = {0};
	CLEANUP(pd_pins_unlock) int lock = -1;
	int result = pd_confinement_check();

	*was_loaded = false;
	if (result)
		return result;
	pd_probe_tidy();
	if (access(PD_PINS, F_OK) && errno == ENOENT && !pd_any_retired())
		return pd_live_check_reach();
	lock = pd_pins_lock();
	if (lock < 0)
		return lock;
	*was_loaded = pd_directory_list(lock, ".", &pins) || pins.count;
	/* Taking the maps' pins from hooks that stay attached would only put them further out of reach. */
	if (uses_pinned_maps(pd_strays_find()))
		return pd_live_check_reach() ?: pd_unable("the hooks changed meanwhile: run this again");
	lift_all_at_once();
	pd_confinement_forget();
	return pd_hooks_remove_all() ?: pd_live_check_reach();
}
