// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/former_mounts.h"

#include "bpf-lsm/abi/state.h"
#include "userspace/loader/pins.h"

static bool is_kept(const struct pd_former_path *path)
{
	return path->complete && path->depth <= PD_FORMER_DEPTH;
}

static char *path_text(const struct pd_former_path *path)
{
	struct pd_text text = {0};

	for (size_t i = path->depth; i--;)
		pd_text_printf(&text, "/%.*s", PD_FORMER_COMPONENT_SIZE, path->component[i]);
	return text.count ? pd_text_take(&text) : pd_strdup("/");
}

void pd_former_mounts_read(struct pd_mounts *mounts)
{
	AUTO_CLOSE int map = pd_map_open("unmounted");
	struct pd_former_mount former;
	uint64_t key;

	for (const uint64_t *last = NULL; map >= 0 && !bpf_map_get_next_key(map, last, &key); last = &key) {
		struct pd_mount mount = {0};

		if (bpf_map_lookup_elem(map, &key, &former))
			continue;
		mount.device = former.device;
		mount.root = is_kept(&former.inner) ? path_text(&former.inner) : NULL;
		mount.point = mount.root && is_kept(&former.on_host) ? path_text(&former.on_host) : NULL;
		vec_push(mounts, mount);
	}
}
