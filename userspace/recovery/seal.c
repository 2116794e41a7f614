// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/seal.h"

#include "userspace/output/output.h"
#include "userspace/system/paths.h"

#include <inttypes.h>
#include <string.h>

void pd_seal_free(struct pd_seal *seal)
{
	vec_each(file, &seal->files)
		free(file->path);
	vec_free(&seal->files);
	free(seal->root);
	free(seal->time);
	*seal = (struct pd_seal){0};
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct pd_sealed *)left)->path, ((const struct pd_sealed *)right)->path);
}

void pd_seal_sort(struct pd_seal *seal)
{
	if (seal->files.count)
		qsort(seal->files.items, seal->files.count, sizeof(struct pd_sealed), compare_paths);
}

const struct pd_sealed *pd_seal_find(const struct pd_seal *seal, const char *path)
{
	const struct pd_sealed key = {.path = (char *)path};

	if (!seal->files.count)
		return NULL;
	return bsearch(&key, seal->files.items, seal->files.count, sizeof(key), compare_paths);
}

int pd_seal_store(const char *boundary, const struct pd_seal *seal)
{
	AUTO_RECORD struct pd_record record = {0};
	int result;

	pd_record_add(&record, "boundary", boundary);
	pd_record_add_time(&record);
	pd_record_add(&record, "root", seal->root);
	vec_each(file, &seal->files) {
		AUTO_FREE char *line = pd_format("%s %" PRIu64 " %o %u:%u %s", file->digest.hex, file->size,
		                                 file->mode, file->uid, file->gid, file->path);

		pd_record_add(&record, "file", line);
	}
	result = pd_record_write(PD_SEAL_KIND, boundary, &record);
	return result ? pd_failed(result, "cannot store the seal of %s in " PD_STORE, boundary) : 0;
}

static bool take_file(const char *line, struct pd_seal *seal)
{
	struct pd_sealed file = {0};
	int end = 0;

	if (sscanf(line, "%64s %" SCNu64 " %o %u:%u %n", file.digest.hex, &file.size, &file.mode, &file.uid,
	           &file.gid, &end) != 5 ||
	    line[end] != '/')
		return false;
	file.path = pd_strdup(line + end);
	vec_push(&seal->files, file);
	return true;
}

int pd_seal_load(const char *boundary, struct pd_seal *seal)
{
	AUTO_RECORD struct pd_record record = {0};
	int result = pd_record_read(PD_SEAL_KIND, boundary, &record);
	const char *root = pd_record_get(&record, "root"), *owner = pd_record_get(&record, "boundary");
	bool sound = root && owner && !strcmp(owner, boundary);

	if (result)
		return result == -ENOENT ? result : pd_unable("%s", record.fault);
	vec_each(field, &record.fields)
		sound = sound && (strcmp(field->key, "file") != 0 || take_file(field->value, seal));
	if (!sound)
		return pd_unable(PD_STORE "/" PD_SEAL_KIND "s/%s is not a seal of that boundary", boundary);
	seal->root = pd_strdup(root);
	seal->time = pd_strdup(pd_record_get(&record, "time") ?: "an unknown time");
	pd_seal_sort(seal);
	return 0;
}
