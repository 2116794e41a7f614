// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/container_records.h"

#include "userspace/loader/locks.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"
#include "userspace/system/workload.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define UNFINISHED PD_CONTAINER_RECORDS "/unfinished"
#define RECORDS_LOCK PD_PINS "-containers"

int pd_container_records_lock(void)
{
	return pd_bpffs_lock(RECORDS_LOCK);
}

void pd_container_records_unlock(int *lock)
{
	pd_bpffs_unlock(RECORDS_LOCK, lock);
}

static char *path_of(uint64_t id)
{
	return pd_format(PD_CONTAINER_RECORDS "/%" PRIu64, id);
}

/* 0 unless the name is the ID of a cgroup that exists. */
static uint64_t living_id(const char *name)
{
	char *end;
	uint64_t id = strtoull(name, &end, 10);

	return *name >= '1' && *name <= '9' && !*end && pd_cgroup_exists(id) ? id : 0;
}

/* Returns NULL, or why the record cannot be trusted. */
static const char *read_record(const char *path, uint64_t id, struct pd_container_record *record)
{
	AUTO_JSON struct json_object *json = NULL;
	struct json_object *cgroup, *annotations;
	AUTO_FREE char *text = NULL;
	/* Escaping can make a record longer than the state that it came from. */
	int result = pd_file_read(AT_FDCWD, path, (size_t)8 * PD_MAX_CONTAINER_STATE, &text);

	if (result)
		return result == -EINVAL ? "it is not a regular file" : strerror(-result);
	json = json_tokener_parse(text);
	cgroup = json_object_object_get(json, "cgroup");
	if (!json_object_is_type(cgroup, json_type_string) ||
	    !json_object_object_get_ex(json, "annotations", &annotations) ||
	    (annotations && !json_object_is_type(annotations, json_type_object)))
		return "it is not a container's record";
	pd_cgroup_foresee(json_object_get_string(cgroup), &record->cgroup);
	if (record->cgroup.id != id) {
		pd_cgroup_free(&record->cgroup);
		return "it names another cgroup";
	}
	record->annotations = json_object_get(annotations);
	return NULL;
}

void pd_container_records_read(struct pd_container_records *records, struct pd_strings *faults)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = pd_directory_list(AT_FDCWD, PD_CONTAINER_RECORDS, &names);

	if (result && result != -ENOENT)
		vec_push(faults,
		         pd_format(PD_CONTAINER_RECORDS
		                   " cannot be listed: %s; running containers keep the boundaries that "
		                   "they have",
		                   strerror(-result)));
	vec_each(name, &names) {
		struct pd_container_record record = {0};
		uint64_t id = living_id(*name);
		AUTO_FREE char *path = path_of(id);
		const char *fault = id ? read_record(path, id, &record) : NULL;

		if (id && !fault)
			vec_push(records, record);
		/* The container may have ended meanwhile. */
		if (fault && pd_cgroup_exists(id))
			vec_push(faults,
			         pd_format(
			                 "%s is damaged: %s; its container keeps the boundaries that it has, "
			                 "and `annotation` selectors cannot match it until it restarts",
			                 path, fault));
	}
}

void pd_container_records_free(struct pd_container_records *records)
{
	vec_each(record, records) {
		pd_cgroup_free(&record->cgroup);
		json_object_put(record->annotations);
	}
	vec_free(records);
}

static void sweep(void)
{
	AUTO_CLOSE int directory = pd_directory_open(AT_FDCWD, PD_CONTAINER_RECORDS);
	AUTO_STRINGS struct pd_strings names = {0};

	pd_directory_list(directory, ".", &names);
	vec_each(name, &names) {
		if (!living_id(*name))
			pd_tree_remove(directory, *name);
	}
}

/* Whatever else has the directory's name holds no record, and would keep every container from starting. */
static int make_directory(void)
{
	struct stat status;

	mkdir(PD_STATE_DIRECTORY, 0755);
	if (!lstat(PD_CONTAINER_RECORDS, &status) && !S_ISDIR(status.st_mode))
		unlink(PD_CONTAINER_RECORDS);
	if (mkdir(PD_CONTAINER_RECORDS, 0700) && errno != EEXIST)
		return pd_failed(errno, "cannot make " PD_CONTAINER_RECORDS);
	return 0;
}

int pd_container_record_write(const struct pd_cgroup *cgroup, struct json_object *annotations)
{
	AUTO_JSON struct json_object *record = json_object_new_object();
	CLEANUP(pd_container_records_unlock) int lock = pd_container_records_lock();
	AUTO_FREE char *path = path_of(cgroup->id);
	int result = lock < 0 ? lock : make_directory();
	const char *text;

	if (result)
		return result;
	sweep();
	json_object_object_add(record, "cgroup", json_object_new_string(cgroup->path));
	json_object_object_add(record, "annotations", json_object_get(annotations));
	text = json_object_to_json_string_ext(record, JSON_C_TO_STRING_PLAIN);
	result = pd_file_create(AT_FDCWD, UNFINISHED, text, strlen(text), 0600);
	if (!result && rename(UNFINISHED, path) &&
	    (errno != EISDIR || pd_tree_remove(AT_FDCWD, path) || rename(UNFINISHED, path)))
		result = -errno;
	return result ? pd_failed(result, "cannot write %s", path) : 0;
}

static bool find_missing(struct pd_cgroup_walk *walk)
{
	AUTO_FREE char *record = path_of(walk->level[walk->depth - 1].id);
	struct pd_strings *missing = walk->context;
	struct pd_workload workload;

	/* The warning names only one, and says whether there are more. */
	if (missing->count > 1 || !access(record, F_OK))
		return false;
	workload = pd_workload_of(walk->path);
	if (*workload.container)
		vec_push(missing, pd_workload_words(&workload));
	return !*workload.container;
}

void pd_container_records_warn_of_missing(void)
{
	AUTO_STRINGS struct pd_strings missing = {0};

	pd_cgroups_walk(&(struct pd_cgroup_walk){.visit = find_missing, .context = &missing});
	if (!missing.count)
		return;
	pd_print_warning("no `annotation` selector can match %s%s, which the OCI hook has not seen",
	                 missing.items[0], missing.count > 1 ? " and other containers" : "");
	pd_print_hint(
	        "restart what is older than the hook; Docker and rootless podman need another selector");
}
