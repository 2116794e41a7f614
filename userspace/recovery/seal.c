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

/* Sets `fault`, to be freed, on any failure but -ENOENT. */
static int read_seal(const char *boundary, struct pd_seal *seal, char **fault)
{
	AUTO_RECORD struct pd_record record = {0};
	int result = pd_record_read(PD_SEAL_KIND, boundary, &record);
	const char *root = pd_record_get(&record, "root"), *owner = pd_record_get(&record, "boundary");
	bool sound = root && owner && !strcmp(owner, boundary);

	if (result) {
		*fault = record.fault ? pd_strdup(record.fault) : NULL;
		return result;
	}
	vec_each(field, &record.fields)
		sound = sound && (strcmp(field->key, "file") != 0 || take_file(field->value, seal));
	if (!sound) {
		*fault = pd_format(PD_STORE "/" PD_SEAL_KIND "s/%s is not a seal of that boundary", boundary);
		return -EBADMSG;
	}
	seal->root = pd_strdup(root);
	seal->time = pd_strdup(pd_record_get(&record, "time") ?: "an unknown time");
	return 0;
}

int pd_seal_load(const char *boundary, struct pd_seal *seal)
{
	AUTO_FREE char *fault = NULL;
	int result = read_seal(boundary, seal, &fault);

	pd_seal_sort(seal);
	return fault ? pd_unable("%s", fault) : result;
}

void pd_seals_inspect(struct pd_strings *problems)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = pd_record_list(PD_SEAL_KIND, &names);

	if (result)
		vec_push(problems,
		         pd_format(PD_STORE "/" PD_SEAL_KIND "s cannot be listed: %s", strerror(-result)));
	vec_each(name, &names) {
		AUTO_SEAL struct pd_seal seal = {0};
		AUTO_FREE char *fault = NULL;

		read_seal(*name, &seal, &fault);
		if (fault)
			vec_push(problems,
			         pd_format("%s; it vouches for nothing, so move it away and seal again",
			                   fault));
	}
}
