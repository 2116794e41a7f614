// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/strays.h"

#include "userspace/loader/locks.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/programs.h"
#include "userspace/system/clock.h"
#include "userspace/system/mountinfo.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

/* The kernel frees an unpinned link a little later, and a load pins each just after attaching it. */
#define PATIENCE_MS 2000
#define RETRY_MS 50
#define MOST_MAPS 64

typedef VEC(uint32_t) id_list;

static struct bpf_link_info link_info(int link)
{
	struct bpf_link_info info = {0};
	uint32_t size = sizeof(info);

	if (link >= 0)
		bpf_obj_get_info_by_fd(link, &info, &size);
	return info;
}

static void drop_id(id_list *ids, uint32_t id)
{
	vec_each(item, ids) {
		if (*item == id)
			*item = ids->items[--ids->count];
	}
}

static void drop_pinned(id_list *links)
{
	CLEANUP(globfree) glob_t pins = {0};

	if (pd_bpffs_is_squatted(PD_PINS))
		return;
	glob("{" PD_LOAD_PREFIX "*," PD_UNFINISHED_LOAD "}/*", GLOB_BRACE | GLOB_NOSORT, NULL, &pins);
	for (size_t i = 0; i < pins.gl_pathc; i++) {
		AUTO_CLOSE int link =
		        strstr(pins.gl_pathv[i], PD_PROGRAM_SUFFIX) ? -1 : bpf_obj_get(pins.gl_pathv[i]);

		drop_id(links, link_info(link).id);
	}
}

/* Every build's programs that decide anything use these maps. */
static bool is_paddocks(uint32_t link_id, struct pd_strays *strays)
{
	AUTO_CLOSE int link = bpf_link_get_fd_by_id(link_id);
	AUTO_CLOSE int program = link < 0 ? link : bpf_prog_get_fd_by_id(link_info(link).prog_id);
	uint32_t maps[MOST_MAPS] = {0}, size = sizeof(struct bpf_prog_info), control = 0, tables = 0;
	struct bpf_prog_info info = {.nr_map_ids = MOST_MAPS, .map_ids = (uintptr_t)maps};

	if (program < 0 || bpf_obj_get_info_by_fd(program, &info, &size) || strncmp(info.name, "pd_", 3) != 0)
		return false;
	for (size_t i = 0; i < MOST_MAPS && maps[i] && !(control && tables); i++) {
		AUTO_CLOSE int map = bpf_map_get_fd_by_id(maps[i]);
		struct bpf_map_info about = {0};

		size = sizeof(about);
		bpf_obj_get_info_by_fd(map, &about, &size);
		control = strcmp(about.name, "control") ? control : maps[i];
		tables = strcmp(about.name, "tables") ? tables : maps[i];
	}
	if (!control || !tables)
		return false;
	*strays = (struct pd_strays){strays->hooks + 1, control, tables};
	return true;
}

struct pd_strays pd_strays_find(void)
{
	int64_t deadline = pd_now_ms() + PATIENCE_MS;
	struct pd_strays strays;
	id_list links = {0};

	for (uint32_t id = 0; !bpf_link_get_next_id(id, &id);)
		vec_push(&links, id);
	for (bool last = false;; last = pd_now_ms() > deadline) {
		strays = (struct pd_strays){0};
		drop_pinned(&links);
		for (size_t i = links.count; i--;) {
			if (!is_paddocks(links.items[i], &strays))
				drop_id(&links, links.items[i]);
		}
		if (last || !links.count)
			break;
		usleep(RETRY_MS * 1000);
	}
	vec_free(&links);
	return strays;
}

static bool bpffs_is_covered(void)
{
	CLEANUP(pd_mounts_free) struct pd_mounts mounts = {0};

	pd_mountinfo_read("/proc/self/mountinfo", &mounts);
	vec_each(mount, &mounts) {
		if (mount->hidden && !strcmp(mount->type, "bpf") && !strcmp(mount->point, PD_BPFFS))
			return true;
		if (!strncmp(mount->point, PD_PINS, strlen(PD_PINS)))
			return true;
	}
	return false;
}

static bool init_sees_other_pins(void)
{
	struct stat own, of_init;

	return !stat("/proc/1/root" PD_PINS, &of_init) &&
	       (stat(PD_PINS, &own) || own.st_dev != of_init.st_dev);
}

const char *pd_strays_cause(void)
{
	if (init_sees_other_pins())
		return "this command's mount namespace does not show the host's " PD_PINS
		       "; run it with `nsenter --target 1 --mount`";
	if (bpffs_is_covered())
		return "something is mounted over " PD_BPFFS " or " PD_PINS "; unmount that";
	return "they are not pinned in " PD_PINS
	       "; move the pins back, run this in the mount namespace that has "
	       "them, or end the process that holds the links (`bpftool link` lists them)";
}
