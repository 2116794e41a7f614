// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/seal_check.h"

#include "userspace/output/output.h"
#include "userspace/recovery/seal_scan.h"

#include <string.h>

static const char *difference(const struct pd_sealed *before, const struct pd_sealed *now)
{
	if (!now->mode && (!before || before->mode))
		return "unreadable";
	if (!before)
		return "added";
	if (before->size != now->size || strcmp(before->digest.hex, now->digest.hex) != 0)
		return "changed";
	if (before->mode != now->mode || before->uid != now->uid || before->gid != now->gid)
		return "changed mode or owner";
	return NULL;
}

static void add_change(struct pd_seal_changes *changes, const char *how, const char *boundary,
                       const char *path)
{
	if (how)
		vec_push(changes, (struct pd_seal_change){how, pd_strdup(boundary), pd_strdup(path)});
}

int pd_seal_verify(const struct pd_block *block, struct pd_seal_changes *changes)
{
	AUTO_SEAL struct pd_seal sealed = {0}, now = {0};
	const char *name = pd_block_name(block);
	int result = pd_seal_load(name, &sealed) ?: pd_seal_scan(block, sealed.root, &sealed, &now);

	if (result)
		return result;
	vec_each(file, &now.files)
		add_change(changes, difference(pd_seal_find(&sealed, file->path), file), name, file->path);
	vec_each(file, &sealed.files)
		add_change(changes, pd_seal_find(&now, file->path) ? NULL : "removed", name, file->path);
	return 0;
}

void pd_seal_changes_free(struct pd_seal_changes *changes)
{
	vec_each(change, changes) {
		free(change->boundary);
		free(change->path);
	}
	vec_free(changes);
}

void pd_seal_changes_show(const struct pd_seal_changes *changes, struct json_object *json)
{
	struct json_object *array = json ? pd_json_add_array(json, "changes") : NULL;

	vec_each(change, changes) {
		struct json_object *entry = array ? pd_json_append_object(array) : NULL;

		if (!entry) {
			pd_print_line("%s: %s", change->how, change->path);
			continue;
		}
		pd_json_add_text(entry, "boundary", change->boundary);
		pd_json_add_text(entry, "change", change->how);
		pd_json_add_text(entry, "path", change->path);
	}
}
