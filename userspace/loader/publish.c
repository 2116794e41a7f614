// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/publish.h"

#include "userspace/loader/pins.h"
#include "userspace/output/output.h"

#include <sys/mman.h>

typedef VEC(uint64_t) id_list;

/* Returns the descriptor of a frozen copy, or -errno. */
static int make_image_map(const struct pd_image *image)
{
	LIBBPF_OPTS(bpf_map_create_opts, options,
	            .map_flags = BPF_F_INNER_MAP | BPF_F_MMAPABLE | BPF_F_RDONLY_PROG);
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "paddock_image", sizeof(uint32_t), PD_LINE,
	                                    image->lines, &options);
	AUTO_FREE uint32_t *keys = pd_alloc(image->lines, sizeof(*keys));
	uint32_t count = image->lines;

	if (map < 0)
		return map;
	/* The kernel lets nobody map for writing what programs may only read. */
	for (uint32_t line = 0; line < count; line++)
		keys[line] = line;
	return bpf_map_update_batch(map, keys, image, &count, NULL) ?: bpf_map_freeze(map) ?: pd_take_fd(&map);
}

/* A check that read the previous generation may still be about to look in this slot. */
static int empty_spare_slot(uint64_t generation)
{
	AUTO_CLOSE int tables = pd_map_open("tables"), old = -1;
	uint32_t slot = (generation + 1) & 1, id;
	int result = tables < 0 ? tables : bpf_map_lookup_elem(tables, &slot, &id);

	if (tables >= 0 && result == -ENOENT)
		return 0;
	old = result ?: bpf_map_get_fd_by_id(id);
	if (old < 0)
		return old;
	/*
	 * Storing what is already there waits for an RCU grace period, as any update of a map of maps does.
	 */
	return bpf_map_update_elem(tables, &slot, &old, BPF_ANY) ?: bpf_map_delete_elem(tables, &slot);
}

static int compare_ids(const void *left, const void *right)
{
	uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;

	return (one > other) - (one < other);
}

static void sort_ids(id_list *ids)
{
	vec_reserve(ids, 1);
	qsort(ids->items, ids->count, sizeof(*ids->items), compare_ids);
}

static bool has_id(const id_list *sorted, uint64_t id)
{
	return bsearch(&id, sorted->items, sorted->count, sizeof(id), compare_ids);
}

/* In one call, since there may be thousands. Returns 0 or -errno. */
static int list_counted(int counters, id_list *ids)
{
	uint32_t count = PD_MAX_COUNTERS, position;
	AUTO_FREE struct pd_counters *values = pd_alloc(count, sizeof(*values));
	int result;

	vec_reserve(ids, count);
	result = bpf_map_lookup_batch(counters, NULL, &position, ids->items, values, &count, NULL);
	/* That marks the end. */
	if (result && result != -ENOENT)
		return result;
	ids->count = count;
	return 0;
}

/* Keeps only the counters of the image's boundaries, and starts those that `next` adds. Either may be NULL.
 */
static int fit_counters(const struct pd_image *image, const struct pd_image *next)
{
	static const struct pd_counters zeroes;
	AUTO_CLOSE int counters = pd_map_open("counters");
	id_list used = {0}, counted = {0};
	int result = counters < 0 ? counters : list_counted(counters, &counted);

	for (const struct pd_block *block = NULL; image && (block = pd_image_block(image, block));)
		vec_push(&used, block->id);
	sort_ids(&used);
	sort_ids(&counted);
	vec_each(id, &counted)
		if (!has_id(&used, *id))
			bpf_map_delete_elem(counters, id);
	for (const struct pd_block *block = NULL; !result && next && (block = pd_image_block(next, block));)
		if (!has_id(&used, block->id) || !has_id(&counted, block->id))
			result = bpf_map_update_elem(counters, &block->id, &zeroes, BPF_ANY);
	vec_free(&used);
	vec_free(&counted);
	return result;
}

static int explain_untidy(int result)
{
	return result ? pd_failed(result, "cannot free the tables that are no longer in use") : 0;
}

int pd_publish_tidy(const struct pd_image *image, uint64_t generation)
{
	return explain_untidy(empty_spare_slot(generation) ?: fit_counters(image, NULL));
}

static int switch_to(int map, uint64_t generation)
{
	AUTO_CLOSE int tables = pd_map_open("tables"), control_map = pd_map_open("control");
	uint32_t slot = generation & 1;
	struct pd_control *control;
	int result;

	if (tables < 0 || control_map < 0)
		return tables < 0 ? tables : control_map;
	control = mmap(NULL, sizeof(*control), PROT_READ | PROT_WRITE, MAP_SHARED, control_map, 0);
	if (control == MAP_FAILED)
		return -errno;
	result = bpf_map_update_elem(tables, &slot, &map, BPF_ANY);
	if (!result)
		__atomic_store_n(&control->generation, generation, __ATOMIC_SEQ_CST);
	munmap(control, sizeof(*control));
	return result;
}

int pd_publish(const struct pd_live *live, const struct pd_image *image)
{
	AUTO_CLOSE int map = -1;
	int result = explain_untidy(empty_spare_slot(live->generation));

	if (result)
		return result;
	map = make_image_map(image);
	result = map < 0 ? map : fit_counters(live->image, image);
	if (!result)
		result = switch_to(map, live->generation + 1);
	if (!result)
		return 0;
	pd_publish_tidy(live->image, live->generation);
	return pd_failed(result, "cannot hand the tables to the kernel, so the policy is unchanged");
}
