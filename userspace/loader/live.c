// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/live.h"

#include "userspace/loader/confinement.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/strays.h"
#include "userspace/output/output.h"

#include <string.h>
#include <sys/mman.h>

#define LISTED_BOUNDARIES 8

/* -ENOENT if the slot, or the map that was in it, has gone. */
static int map_image(int tables, struct pd_live *live)
{
	uint32_t slot = live->generation & 1, id, size = sizeof(struct bpf_map_info);
	struct bpf_map_info info = {0};
	AUTO_CLOSE int map = bpf_map_lookup_elem(tables, &slot, &id) ?: bpf_map_get_fd_by_id(id);
	const struct pd_image *image;

	if (map < 0)
		return map;
	if (bpf_obj_get_info_by_fd(map, &info, &size))
		return -errno;
	image = mmap(NULL, (size_t)info.max_entries * PD_LINE, PROT_READ, MAP_SHARED, map, 0);
	if (image == MAP_FAILED)
		return -errno;
	live->image = image;
	live->mapped = (size_t)info.max_entries * PD_LINE;
	return pd_layout_is_readable(image->layout) && image->lines <= info.max_entries ? 0 : -EBADMSG;
}

/* `tables` may be -errno, which matters only if there is a policy. */
static int map_current_image(int control_map, int tables, struct pd_live *live)
{
	struct pd_control *control = mmap(NULL, sizeof(*control), PROT_READ, MAP_SHARED, control_map, 0);
	int result = 0;

	if (control == MAP_FAILED)
		return -errno;
	while ((live->generation = __atomic_load_n(&control->generation, __ATOMIC_ACQUIRE))) {
		result = tables < 0 ? tables : map_image(tables, live);
		if (__atomic_load_n(&control->generation, __ATOMIC_ACQUIRE) == live->generation)
			break;
		pd_live_close(live);
	}
	live->unnoted_unmounts = control->unnoted_unmounts;
	live->failed_open = (struct pd_failed_open){control->unreadable_index, control->unreadable_selectors};
	munmap(control, sizeof(*control));
	if (result)
		pd_live_close(live);
	return result;
}

char *pd_live_out_of_reach(void)
{
	struct pd_strays strays = pd_strays_find();
	AUTO_CLOSE int control = strays.hooks ? bpf_map_get_fd_by_id(strays.control) : -1;
	AUTO_CLOSE int tables = strays.hooks ? bpf_map_get_fd_by_id(strays.tables) : -1;
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_LIVE struct pd_live live = {0};
	AUTO_FREE char *listed = NULL;

	if (!strays.hooks)
		return NULL;
	map_current_image(control, tables, &live);
	for (const struct pd_block *block = NULL; (block = pd_live_next(&live, block));)
		vec_push(&names, pd_strdup(pd_block_name(block)));
	listed = names.count ? pd_list_words(&names, LISTED_BOUNDARIES) : NULL;
	return pd_format("%u of paddock's hooks %s attached%s%s, but out of reach: %s", strays.hooks,
	                 pd_plural(strays.hooks, "is", "are"), listed ? " and enforcing " : "", listed ?: "",
	                 pd_strays_cause());
}

int pd_live_check_reach(void)
{
	AUTO_FREE char *problem = pd_live_out_of_reach();

	return problem ? pd_unable("%s", problem) : 0;
}

int pd_live_open(struct pd_live *live)
{
	AUTO_CLOSE int control = -1, tables = -1;
	int result = pd_confinement_check() ?: pd_pins_check_layout();

	*live = (struct pd_live){0};
	if (result)
		return result;
	control = pd_map_open("control");
	if (control < 0 && (result = pd_live_check_reach()))
		return result;
	if (control == -ENOENT)
		return 0;
	if (control < 0)
		return pd_failed(control, "cannot open " PD_PINNED_MAPS "/control");
	tables = pd_map_open("tables");
	result = map_current_image(control, tables, live);
	return result ? pd_failed(result, "cannot read the live tables in " PD_PINNED_MAPS) : 0;
}

void pd_live_close(struct pd_live *live)
{
	if (live->image)
		munmap((void *)live->image, live->mapped);
	*live = (struct pd_live){0};
}

const struct pd_block *pd_live_next(const struct pd_live *live, const struct pd_block *previous)
{
	const struct pd_block *block = live->image ? pd_image_block(live->image, previous) : NULL;

	return block && block->flags & PD_BLOCK_PROBE ? pd_image_block(live->image, block) : block;
}

const struct pd_block *pd_live_find(const struct pd_live *live, const char *name)
{
	const struct pd_block *block = NULL;

	while ((block = pd_live_next(live, block)) && strcmp(pd_block_name(block), name) != 0)
		;
	return block;
}

struct pd_counters pd_live_counters(uint64_t boundary_id)
{
	struct pd_counters counters = {0};

	pd_map_get("counters", &boundary_id, &counters);
	return counters;
}

struct pd_account pd_live_account(uint64_t cgroup_id)
{
	struct pd_account account = {0};

	pd_map_get("accounts", &cgroup_id, &account);
	return account;
}
