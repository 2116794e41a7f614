// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/workload.h"

#include "policy-compiler/language/unit_names.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"

#include <fnmatch.h>
#include <string.h>

#define SHORT_ID_LENGTH 12
#define MAX_STATE_SIZE (8U << 20)
#define REMEMBERED 64
#define SLICE ".slice"

static struct json_object *read_json(const char *path)
{
	AUTO_FREE char *text = NULL;

	return pd_file_read(AT_FDCWD, path, MAX_STATE_SIZE, &text) ? NULL : json_tokener_parse(text);
}

/* Only the engines' own files are read: no socket is asked, and nothing that a user controls is opened. */
static void look_up_name(struct pd_workload *workload)
{
	AUTO_FREE char *docker_path =
	        pd_format("/var/lib/docker/containers/%s/config.v2.json", workload->container);
	AUTO_JSON struct json_object *docker = read_json(docker_path), *stored = NULL;
	const char *name = pd_json_string_at(docker, "/Name");

	if (!docker)
		stored = read_json("/var/lib/containers/storage/overlay-containers/containers.json");
	for (size_t i = 0; i < pd_json_length(stored); i++) {
		struct json_object *entry = json_object_array_get_idx(stored, i);

		if (!strcmp(pd_json_string_at(entry, "/id"), workload->container))
			name = pd_json_string_at(entry, "/names/0");
	}
	snprintf(workload->name, sizeof(workload->name), "%s", name + (*name == '/'));
}

/* A log names the same few containers again and again. */
static void name_container(struct pd_workload *workload)
{
	static struct pd_workload remembered[REMEMBERED];
	static size_t count;

	for (size_t i = 0; i < REMEMBERED; i++) {
		if (!strcmp(remembered[i].container, workload->container)) {
			memcpy(workload->name, remembered[i].name, sizeof(workload->name));
			return;
		}
	}
	look_up_name(workload);
	remembered[count++ % REMEMBERED] = *workload;
}

/* The kubelet ends the name of a pod's cgroup with its UID, and writes `_` for `-` in a slice's. */
bool pd_pod_uid_of(const char *container, char uid[PD_POD_UID_LENGTH + 1])
{
	const char *end = strrchr(container, '/');
	size_t length = end ? (size_t)(end - container) : 0;

	if (length > strlen(SLICE) && !strncmp(end - strlen(SLICE), SLICE, strlen(SLICE)))
		length -= strlen(SLICE);
	if (length < strlen("pod") + PD_POD_UID_LENGTH)
		return false;
	container += length - PD_POD_UID_LENGTH;
	for (size_t i = 0; i < PD_POD_UID_LENGTH; i++)
		uid[i] = container[i] == '_' ? (char)'-' : container[i];
	uid[PD_POD_UID_LENGTH] = '\0';
	return !strncmp(container - strlen("pod"), "pod", strlen("pod")) && pd_is_pod_uid(uid);
}

bool pd_is_pod_uid(const char *text)
{
	return strlen(text) == PD_POD_UID_LENGTH && !text[strspn(text, "0123456789abcdef-")];
}

/* The agent learns a container's name only after it has started, so nothing is remembered here. */
static bool name_pod(const char *path, struct pd_workload *workload)
{
	AUTO_FREE char *file = NULL, *pointer = pd_format("/containers/%s", workload->container);
	AUTO_JSON struct json_object *names = NULL;
	char uid[PD_POD_UID_LENGTH + 1];

	if (!pd_pod_uid_of(path, uid))
		return false;
	file = pd_format(PD_POD_NAMES "/%s", uid);
	names = read_json(file);
	snprintf(workload->namespace, sizeof(workload->namespace), "%s",
	         pd_json_string_at(names, "/namespace"));
	snprintf(workload->pod, sizeof(workload->pod), "%s", pd_json_string_at(names, "/name"));
	snprintf(workload->name, sizeof(workload->name), "%s", pd_json_string_at(names, pointer));
	return names;
}

/* `path` ends with the name to look at. */
static bool is_container(const char *path, struct pd_workload *workload)
{
	struct pd_container_name name;

	if (!pd_container_name_parse(path, &name))
		return false;
	*workload = (struct pd_workload){.runtime = name.engine};
	memcpy(workload->container, name.id, sizeof(name.id));
	/* A user can give a cgroup the ID of one of root's containers, and must not learn its name so. */
	if (!pd_cgroup_slice_user(path) && !name_pod(path, workload))
		name_container(workload);
	return true;
}

/* From the top down, since a workload can name the cgroups below its own as it likes. */
struct pd_workload pd_workload_of(const char *cgroup)
{
	struct pd_workload workload = {.runtime = ""};
	bool in_slices = true;

	for (const char *end = cgroup; *end;) {
		const char *name = end + 1;
		AUTO_FREE char *path = NULL;

		end = strchrnul(name, '/');
		path = pd_strndup(cgroup, end - cgroup);
		if (is_container(path, &workload))
			break;
		if (in_slices && pd_unit_has_cgroup(path))
			snprintf(workload.unit, sizeof(workload.unit), "%s",
			         pd_unit_of_cgroup(path + (name - cgroup)));
		in_slices = in_slices && !fnmatch("*.slice", path, 0);
	}
	return workload;
}

char *pd_workload_words(const struct pd_workload *workload)
{
	if (*workload->pod)
		return pd_format("pod %s/%s, container %.*s", workload->namespace, workload->pod,
		                 *workload->name ? (int)sizeof(workload->name) : SHORT_ID_LENGTH,
		                 *workload->name ? workload->name : workload->container);
	if (*workload->name)
		return pd_format("%s %.*s (%s)", workload->runtime, SHORT_ID_LENGTH, workload->container,
		                 workload->name);
	if (*workload->container)
		return pd_format("%s %.*s", workload->runtime, SHORT_ID_LENGTH, workload->container);
	return *workload->unit ? pd_format("unit %s", workload->unit) : NULL;
}

void pd_workload_add_json(struct json_object *object, const struct pd_workload *workload)
{
	if (*workload->unit)
		pd_json_add_text(object, "unit", workload->unit);
	if (*workload->container) {
		pd_json_add_text(object, "runtime", workload->runtime);
		pd_json_add_text(object, "container", workload->container);
	}
	if (*workload->name)
		pd_json_add_text(object, "container_name", workload->name);
	if (*workload->pod) {
		pd_json_add_text(object, "namespace", workload->namespace);
		pd_json_add_text(object, "pod", workload->pod);
	}
}
