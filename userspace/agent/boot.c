// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/boot.h"

#include "userspace/agent/publishing.h"
#include "userspace/system/files.h"

#include <string.h>

#define BOOT_FILE PD_AGENT_STORE "/boot.json"
#define LARGEST_FILE (16U << 20)

/* As kube-proxy does. */
static bool may_lead_to_server(const struct pd_node_pod *pod)
{
	return pod->is_judged && pod->on_host_network && !pod->is_selected && !pod->has_ended &&
	       (pod->now.pod.spared || !strcmp(pod->now.pod.namespace, "kube-system"));
}

void pd_boot_save(const struct pd_resources *resources, const struct pd_pods *pods, const struct pd_api *api,
                  bool holds)
{
	AUTO_JSON struct json_object *saved = json_object_new_object();
	struct json_object *boundaries = pd_json_add_array(saved, "boundaries"),
	                   *free_pods = pd_json_add_array(saved, "pods");
	int result;

	pd_json_add_bool(saved, "holds", holds);
	pd_json_add_strings(saved, "endpoints", &api->endpoints);
	vec_each(resource, &resources->list)
		if ((*resource)->is_loaded && (*resource)->selection.beyond_pods)
			pd_json_add_text(pd_json_add_object(pd_json_append_object(boundaries), "metadata"),
			                 "name", (*resource)->name);
	vec_each(pod, &pods->list)
		if (may_lead_to_server(*pod))
			json_object_array_add(free_pods, json_object_new_string((*pod)->now.note));
	result = pd_file_replace(BOOT_FILE, pd_api_text(saved), 0600);
	if (result)
		pd_print_errno(result, "cannot write " BOOT_FILE);
}

int pd_boot_forget(void)
{
	return unlink(BOOT_FILE) && errno != ENOENT ? pd_failed(errno, "cannot remove " BOOT_FILE) : 0;
}

static struct json_object *read_saved(void)
{
	AUTO_FREE char *text = NULL;

	return pd_file_read(AT_FDCWD, BOOT_FILE, LARGEST_FILE, &text) ? NULL
	                                                              : pd_api_parse(text, strlen(text));
}

static const char *string_in(struct json_object *array, size_t index)
{
	return json_object_get_string(json_object_array_get_idx(array, index)) ?: "";
}

void pd_boot_read_endpoints(struct pd_api *api)
{
	AUTO_JSON struct json_object *saved = read_saved();
	struct json_object *endpoints = pd_json_at(saved, "/endpoints");

	for (size_t i = 0; i < pd_json_length(endpoints); i++)
		vec_push(&api->endpoints, pd_strdup(string_in(endpoints, i)));
}

static void add_last_good(struct pd_publication *publication, struct json_object *object)
{
	struct pd_resource *resource = pd_resource_new(object);

	pd_resource_fail(resource, pd_strdup("the API server has not answered yet"));
	if (pd_resource_is_usable(resource)) {
		pd_resource_start_compiling(resource, true);
		pd_resource_finish_compiling(resource);
	}
	if (resource->block) {
		vec_push(&publication->resources, resource);
		return;
	}
	pd_print_error("ClusterBoundary %s cannot be restored until the API server answers", resource->name);
	pd_resource_free(resource);
}

char *pd_boot_restore(const struct pd_kubelet *kubelet)
{
	AUTO_JSON struct json_object *saved = read_saved();
	struct json_object *boundaries = pd_json_at(saved, "/boundaries"), *pods = pd_json_at(saved, "/pods");
	struct json_object *holds = pd_json_at(saved, "/holds");
	/* A damaged file may have said so. */
	AUTO_PUBLICATION struct pd_publication publication = {
	        kubelet, .holds = holds ? json_object_get_boolean(holds) : !access(BOOT_FILE, F_OK),
	        .repairs = true};
	char *error;

	for (size_t i = 0; i < pd_json_length(boundaries); i++)
		add_last_good(&publication, json_object_array_get_idx(boundaries, i));
	for (size_t i = 0; i < pd_json_length(pods); i++)
		vec_push(&publication.pods, string_in(pods, i));
	error = pd_publication_commit(&publication, &(uint64_t){0});
	vec_each(resource, &publication.resources)
		pd_resource_free((struct pd_resource *)*resource);
	if (!error || !publication.resources.count)
		return error;
	/* The hold must not fail with them. */
	pd_print_error("no ClusterBoundary can be restored until the API server answers: %s", error);
	free(error);
	publication.resources.count = 0;
	return pd_publication_commit(&publication, &(uint64_t){0});
}
