// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/live.h"

#include "userspace/loader/pins.h"
#include "userspace/output/output.h"

#include <string.h>
#include <sys/mman.h>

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

static int map_current_image(const struct pd_control *control, struct pd_live *live)
{
	AUTO_CLOSE int tables = -1;

	while ((live->generation = __atomic_load_n(&control->generation, __ATOMIC_ACQUIRE))) {
		int result;

		if (tables < 0 && (tables = pd_map_open("tables")) < 0)
			return tables;
		result = map_image(tables, live);
		if (__atomic_load_n(&control->generation, __ATOMIC_ACQUIRE) == live->generation)
			return result;
		pd_live_close(live);
	}
	return 0;
}

int pd_live_open(struct pd_live *live)
{
	AUTO_CLOSE int map = -1;
	struct pd_control *control;
	int result = pd_pins_check_layout();

	*live = (struct pd_live){0};
	if (result)
		return result;
	map = pd_map_open("control");
	if (map == -ENOENT)
		return 0;
	if (map < 0)
		return pd_failed(map, "cannot open " PD_PINNED_MAPS "/control");
	control = mmap(NULL, sizeof(*control), PROT_READ, MAP_SHARED, map, 0);
	if (control == MAP_FAILED)
		return pd_failed(errno, "cannot map " PD_PINNED_MAPS "/control");
	result = map_current_image(control, live);
	live->failed_open = (struct pd_failed_open){control->unreadable_index, control->unreadable_selectors};
	munmap(control, sizeof(*control));
	if (!result)
		return 0;
	pd_live_close(live);
	return pd_failed(result, "cannot read the live tables in " PD_PINNED_MAPS);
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
