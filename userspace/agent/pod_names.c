// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/pod_names.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/agent/api.h"
#include "userspace/loader/events.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"
#include "userspace/system/workload.h"

#include <string.h>

/* A restart gives a container a new ID, and the pod's status soon forgets the old one. */
#define MOST_CONTAINERS 256
#define LARGEST_FILE (1U << 20)

/* The status has it as RUNTIME://ID. */
static void add_container(struct json_object *containers, const char *url, const char *name)
{
	const char *id = strrchr(url, '/');

	if (id && strlen(id + 1) == PD_CONTAINER_ID_LENGTH)
		json_object_object_add(containers, id + 1, json_object_new_string(name));
}

void pd_pod_names_write(const char *uid, struct json_object *pod)
{
	static const char *const lists[] = {"/status/containerStatuses", "/status/initContainerStatuses",
	                                    "/status/ephemeralContainerStatuses"};
	AUTO_FREE char *path = pd_format(PD_POD_NAMES "/%s", uid), *text = NULL;
	AUTO_JSON struct json_object *names = json_object_new_object(), *earlier = NULL;
	struct json_object *containers;

	pd_file_read(AT_FDCWD, path, LARGEST_FILE, &text);
	earlier = json_tokener_parse(text ?: "");
	containers = pd_json_at(earlier, "/containers");
	if (json_object_is_type(containers, json_type_object) &&
	    json_object_object_length(containers) < MOST_CONTAINERS)
		json_object_object_add(names, "containers", json_object_get(containers));
	else
		containers = pd_json_add_object(names, "containers");
	pd_json_add_text(names, "namespace", pd_json_string_at(pod, "/metadata/namespace"));
	pd_json_add_text(names, "name", pd_json_string_at(pod, "/metadata/name"));
	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		struct json_object *statuses = pd_json_at(pod, lists[list]);

		for (size_t i = 0; i < pd_json_length(statuses); i++) {
			struct json_object *status = json_object_array_get_idx(statuses, i);
			const char *name = pd_json_string_at(status, "/name");

			add_container(containers, pd_json_string_at(status, "/containerID"), name);
			add_container(containers,
			              pd_json_string_at(status, "/lastState/terminated/containerID"), name);
		}
	}
	/* Without it the log gives the container's ID. */
	pd_file_replace(path, pd_api_text(names), 0600);
}

void pd_pod_names_sweep(bool (*is_present)(const void *context, const char *uid), const void *context)
{
	AUTO_STRINGS struct pd_strings files = {0}, logged = {0};
	AUTO_LOG struct pd_log log = {0};
	struct pd_events events = {0};

	if (pd_log_open(&log))
		return;
	pd_log_read(&log, &events);
	vec_each(event, &events) {
		char uid[PD_POD_UID_LENGTH + 1];

		if (pd_pod_uid_of(event->cgroup, uid) && !pd_strings_have(&logged, uid))
			vec_push(&logged, pd_strdup(uid));
	}
	vec_free(&events);
	pd_directory_list(AT_FDCWD, PD_POD_NAMES, &files);
	vec_each(file, &files) {
		AUTO_FREE char *path = pd_format(PD_POD_NAMES "/%s", *file);

		if (!is_present(context, *file) && !pd_strings_have(&logged, *file))
			unlink(path);
	}
}
