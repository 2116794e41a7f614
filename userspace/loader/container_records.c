// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/container_records.h"

#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"
#include "userspace/system/workload.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#define UNFINISHED "unfinished"

int pd_container_records_lock(void)
{
	AUTO_CLOSE int records = -1;

	mkdir(PD_STATE_DIRECTORY, 0755);
	if (mkdir(PD_CONTAINER_RECORDS, 0700) && errno != EEXIST)
		return pd_failed(errno, "cannot make " PD_CONTAINER_RECORDS);
	records = open(PD_CONTAINER_RECORDS, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (records < 0 || TEMP_FAILURE_RETRY(flock(records, LOCK_EX)))
		return pd_failed(errno, "cannot lock " PD_CONTAINER_RECORDS);
	return pd_take_fd(&records);
}

int pd_container_records_list(int records, struct pd_strings *names)
{
	AUTO_STRINGS struct pd_strings all = {0};
	int result = pd_directory_list(records, ".", &all);

	if (result)
		return pd_failed(result, "cannot list " PD_CONTAINER_RECORDS);
	vec_each(name, &all) {
		uint64_t id = strtoull(*name, NULL, 10);

		if (id && pd_cgroup_exists(id))
			vec_push(names, pd_strdup(*name));
		else
			unlinkat(records, *name, 0);
	}
	return 0;
}

int pd_container_record_read(int records, const char *name, struct pd_cgroup *cgroup,
                             struct json_object **annotations)
{
	AUTO_JSON struct json_object *record = NULL;
	AUTO_FREE char *text = NULL;
	struct json_object *path;
	/* Escaping can make a record longer than the state that it came from. */
	int result = pd_file_read(records, name, (size_t)8 * PD_MAX_CONTAINER_STATE, &text);

	record = result ? NULL : json_tokener_parse(text);
	path = json_object_object_get(record, "cgroup");
	if (!json_object_is_type(path, json_type_string))
		return pd_failed(result ?: EBADMSG, "cannot read " PD_CONTAINER_RECORDS "/%s", name);
	pd_cgroup_foresee(json_object_get_string(path), cgroup);
	if (cgroup->id != strtoull(name, NULL, 10))
		pd_cgroup_free(cgroup);
	*annotations = json_object_get(json_object_object_get(record, "annotations"));
	return 0;
}

int pd_container_record_write(const struct pd_cgroup *cgroup, struct json_object *annotations)
{
	AUTO_JSON struct json_object *record = json_object_new_object();
	AUTO_FREE char *name = pd_format("%" PRIu64, cgroup->id);
	AUTO_CLOSE int records = pd_container_records_lock(), file = -1;
	AUTO_STRINGS struct pd_strings living = {0};
	int result = records < 0 ? records : pd_container_records_list(records, &living);

	if (result)
		return result;
	json_object_object_add(record, "cgroup", json_object_new_string(cgroup->path));
	json_object_object_add(record, "annotations", json_object_get(annotations));
	file = openat(records, UNFINISHED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file < 0 || json_object_to_fd(file, record, JSON_C_TO_STRING_PLAIN) ||
	    renameat(records, UNFINISHED, records, name))
		return pd_failed(errno, "cannot write " PD_CONTAINER_RECORDS "/%s", name);
	return 0;
}

static int is_subdirectory(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static void find_missing(int records, const char *path, unsigned depth, struct pd_strings *missing)
{
	AUTO_CLOSE int directory = pd_cgroup_open(path);
	AUTO_FREE struct dirent **children = NULL;
	int count = directory < 0 ? 0 : scandirat(directory, ".", &children, is_subdirectory, alphasort);

	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *child = children[i];
		AUTO_FREE char *below = pd_format("%s/%s", path, child->d_name),
		               *name = pd_format("%" PRIu64, (uint64_t)child->d_ino);
		struct pd_workload workload;

		if (!faccessat(records, name, F_OK, 0))
			continue;
		workload = pd_workload_of(below);
		if (*workload.container)
			vec_push(missing, pd_workload_words(&workload));
		else if (depth + 1 < PD_MAX_LEVELS)
			find_missing(records, below, depth + 1, missing);
	}
}

void pd_container_records_warn_of_missing(int records)
{
	AUTO_STRINGS struct pd_strings missing = {0};

	find_missing(records, "", 0, &missing);
	if (!missing.count)
		return;
	pd_print_warning("no `annotation` selector can match %s%s, which the OCI hook has not seen",
	                 missing.items[0], missing.count > 1 ? " and other containers" : "");
	pd_print_hint(
	        "restart what is older than the hook; Docker and rootless podman need another selector");
}
