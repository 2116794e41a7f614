// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/seal_scan.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/output/output.h"
#include "userspace/recovery/seal_walk.h"
#include "userspace/system/mountinfo.h"
#include "userspace/system/watched.h"

#include <string.h>

/* Sets `reached`, to be freed, to where the walk ended. Returns 0 or -errno. */
static int walk_once(struct pd_seal_walk *walk, struct pd_seal *seal, char **reached)
{
	AUTO_TEXT struct pd_text steps = {0};
	int result = pd_run_watched(pd_seal_walk, walk, INT64_MAX, &steps);
	const char *path, *last = "";
	struct pd_seal_step step;

	for (size_t at = 0; at + sizeof(step) < steps.count; at += sizeof(step) + strlen(path) + 1) {
		memcpy(&step, steps.items + at, sizeof(step));
		path = steps.items + at + sizeof(step);
		if (step.type == PD_STEP_REACHED) {
			last = path;
		} else if (step.type == PD_STEP_FOUND) {
			step.file.path = pd_strdup(path);
			vec_push(&seal->files, step.file);
		} else {
			result = step.error;
		}
	}
	*reached = pd_strdup(last);
	return result;
}

/* A server that is stuck or gone, or a user's FUSE mount, which keeps out even root. */
static bool is_unanswered(int error)
{
	return error == -ETIMEDOUT || error == -ENOTCONN || error == -ECONNABORTED || error == -EHOSTDOWN ||
	       error == -ESTALE || error == -EACCES;
}

/* The innermost mount point below `root` that `path` is in, to be freed; or NULL. Both start at `root`. */
static char *mount_point_of(const char *root, const char *path)
{
	CLEANUP(pd_mounts_free) struct pd_mounts mounts = {0};
	size_t skipped = strcmp(root, "/") != 0 ? strlen(root) : 0;
	const char *found = "/";

	pd_mountinfo_read("/proc/self/mountinfo", &mounts);
	vec_each(mount, &mounts) {
		const char *point = pd_path_below(mount->point, root) ? mount->point + skipped : "";

		if (!mount->hidden && strlen(point) > strlen(found) && pd_path_below(path, point))
			found = point;
	}
	return found[1] ? pd_strdup(found) : NULL;
}

/* Returns -EAGAIN, silently, once it has noted a mount to pass over. */
static int try_scan(struct pd_seal_walk *walk, struct pd_seal *seal)
{
	AUTO_FREE char *reached = NULL, *point = NULL;
	int result = walk_once(walk, seal, &reached);

	if (!result)
		return 0;
	if (!*reached)
		return pd_failed(result, "cannot open %s, the root of the seal", walk->root);
	point = is_unanswered(result) ? mount_point_of(walk->root, reached) : NULL;
	if (!point || pd_strings_have(&walk->passed_over, point))
		return pd_failed(result, "cannot read %s", reached);
	pd_print_warning("the mount on %s does not answer (%s), so none of its files are compared or sealed",
	                 point, strerror(-result));
	vec_push(&walk->passed_over, pd_strdup(point));
	pd_seal_free(seal);
	return -EAGAIN;
}

int pd_seal_scan(const struct pd_block *block, const char *root, const struct pd_seal *earlier,
                 struct pd_seal *seal)
{
	struct pd_seal_walk walk = {.block = block, .root = root, .earlier = earlier};
	int result;

	do
		result = try_scan(&walk, seal);
	while (result == -EAGAIN);
	pd_strings_free(&walk.passed_over);
	seal->root = pd_strdup(root);
	pd_seal_sort(seal);
	return result;
}
