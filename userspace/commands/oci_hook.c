// SPDX-License-Identifier: GPL-2.0-only
/* An OCI runtime runs this at the createRuntime stage, and starts the container only if it succeeds. */
#include "userspace/commands/subcommands.h"

#include "userspace/loader/annotations.h"
#include "userspace/loader/commit.h"
#include "userspace/loader/container_records.h"
#include "userspace/system/files.h"
#include "userspace/system/namespaces.h"
#include "userspace/system/workload.h"

#include <limits.h>

/* It borrows from the runtime's state. */
struct container {
	const char *id;
	pid_t pid;
	struct json_object *annotations; /* or NULL */
};

/* json-c cuts a key short at a NUL, so one annotation could pose as another. */
static void replace_escaped_nuls(char *text)
{
	for (; (text = strchr(text, '\\')) && text[1]; text += 2) {
		if (!strncmp(text, "\\u0000", strlen("\\u0000")))
			memcpy(text + 2, (const char[]){'f', 'f', 'f', 'd'}, 4);
	}
}

static int read_state(struct json_object **state)
{
	AUTO_FREE char *text = pd_alloc(PD_MAX_CONTAINER_STATE + 2, 1);
	size_t length = fread(text, 1, PD_MAX_CONTAINER_STATE + 1, stdin);

	if (length > PD_MAX_CONTAINER_STATE)
		return pd_refuse("the container's state is longer than %u bytes", PD_MAX_CONTAINER_STATE);
	replace_escaped_nuls(text);
	*state = json_tokener_parse(text);
	if (!json_object_is_type(*state, json_type_object))
		return pd_refuse("standard input is not the JSON state of an OCI container");
	return 0;
}

static int parse_state(struct json_object *state, struct container *container)
{
	struct json_object *id = json_object_object_get(state, "id"),
	                   *pid = json_object_object_get(state, "pid");
	struct json_object *annotations = json_object_object_get(state, "annotations");
	int64_t number = json_object_is_type(pid, json_type_int) ? json_object_get_int64(pid) : 0;

	if (!json_object_is_type(id, json_type_string) || number < 1 || number > INT_MAX)
		return pd_refuse(
		        "the container's state lacks an `id` or a `pid`: use the createRuntime stage");
	if (annotations && !json_object_is_type(annotations, json_type_object))
		return pd_refuse("the container's `annotations` are not a JSON object");
	*container = (struct container){json_object_get_string(id), (pid_t)number, annotations};
	return 0;
}

/* The process may be in a child of the cgroup that an engine names by the container's long ID. */
static int find_cgroup(const struct container *container, struct pd_cgroup *cgroup)
{
	AUTO_CGROUP struct pd_cgroup of_process = {0}, of_runtime = {0};
	int result = pd_cgroup_of_process(container->pid, &of_process)
	                     ?: pd_cgroup_of_process(getpid(), &of_runtime);
	char *path = of_process.path, *named;
	size_t length;

	if (result)
		return result;
	named = strlen(container->id) == PD_CONTAINER_ID_LENGTH ? strstr(path, container->id) : NULL;
	if (named)
		*strchrnul(named, '/') = '\0';
	length = strlen(path);
	if (!of_process.depth ||
	    (!strncmp(of_runtime.path, path, length) && strchr("/", of_runtime.path[length])))
		return pd_refuse("the container has no cgroup of its own: it shares %s with its runtime",
		                 path);
	return pd_cgroup_find(path, cgroup);
}

static int admit(const struct container *container)
{
	AUTO_CHANGE struct pd_change change = {.quick = true};
	AUTO_LIVE struct pd_live live = {0};
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	/* A failure here matters only if the policy names this container. */
	int recorded =
	        find_cgroup(container, &cgroup) ?: pd_container_record_write(&cgroup, container->annotations);
	int result = pd_live_open(&live);

	change.starting = cgroup.id;
	for (const struct pd_block *block = NULL; !result && (block = pd_live_next(&live, block));) {
		if (!pd_annotations_match(block, false, container->annotations) &&
		    !pd_annotations_match(block, true, container->annotations))
			continue;
		/* Every change works out the bindings of all the recorded containers. */
		result = recorded ?: pd_change_begin(&change);
		if (!result && change.live.image)
			result = pd_change_commit(&change);
		if (result)
			pd_print_error("cannot apply boundary %s to the container, so it must not start",
			               pd_block_name(block));
		break;
	}
	return result;
}

enum pd_exit pd_command_oci_hook(struct pd_call *call)
{
	AUTO_JSON struct json_object *state = NULL;
	struct container container = {0};
	int result;

	pd_call_parse(call, NULL, 0, 0);
	result = read_state(&state) ?: parse_state(state, &container);
	if (result)
		return pd_exit_status(result);
	/* Its owner picks a rootless container's annotations and hooks, so no policy can rest on them. */
	if (geteuid() || !pd_in_host_user_namespace()) {
		pd_print_warning("`annotation` selectors do not apply to rootless containers");
		return PD_EXIT_DONE;
	}
	return pd_exit_status(admit(&container));
}
