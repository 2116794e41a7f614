// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/pods.h"

#include "userspace/agent/pod_names.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/workload.h"

#include <string.h>

/* The roster is copied with each change, and a pod can have a megabyte of labels. */
#define MOST_LABEL_BYTES 8192

struct pd_node_pod *pd_pods_find(const struct pd_pods *pods, const char *uid)
{
	vec_each(pod, &pods->list)
		if (!strcmp((*pod)->now.pod.uid, uid))
			return *pod;
	return NULL;
}

static void forget(struct pd_described_pod *described)
{
	free(described->note);
	free(described->fields);
	*described = (struct pd_described_pod){0};
}

void pd_pod_forget_before(struct pd_node_pod *pod)
{
	forget(&pod->before);
}

bool pd_pod_has_cgroup(const struct pd_node_pod *pod)
{
	return pd_cgroup_id(pod->now.pod.cgroup[PD_CGROUPFS_DRIVER]) ||
	       pd_cgroup_id(pod->now.pod.cgroup[PD_SYSTEMD_DRIVER]);
}

static struct pd_node_pod *put(struct pd_pods *pods, const struct pd_pod *described)
{
	struct pd_node_pod *pod = pd_pods_find(pods, described->uid);
	AUTO_FREE char *note = pd_pod_note(described);

	if (!pod) {
		pod = pd_alloc(1, sizeof(*pod));
		vec_push(&pods->list, pod);
	}
	if (pod->now.note && !strcmp(pod->now.note, note))
		return pod;
	if (pod->is_judged && !pod->before.note)
		pod->before = pod->now;
	else
		forget(&pod->now);
	pod->now = (struct pd_described_pod){.note = pd_strdup(note), .fields = pd_strdup(note)};
	pd_pod_from_note(pod->now.fields, &pod->now.pod);
	pods->changed = true;
	return pod;
}

void pd_pods_add_judged(struct pd_pods *pods, const struct pd_pod *pod)
{
	struct pd_node_pod *known = pd_pods_find(pods, pod->uid);

	(known && known->name ? known : put(pods, pod))->is_judged = true;
}

static char *labels_of(struct json_object *object)
{
	struct json_object *labels = pd_json_at(object, "/metadata/labels");
	AUTO_TEXT struct pd_text text = {0};

	if (!json_object_is_type(labels, json_type_object))
		return pd_strdup("");
	json_object_object_foreach(labels, key, member) {
		const char *value = json_object_get_string(member) ?: "";

		pd_text_printf(&text, " %s=%s", key, value);
		if (text.count > MOST_LABEL_BYTES || key[strspn(key, PD_LABEL_KEY_CHARACTERS)] ||
		    value[strspn(value, PD_LABEL_CHARACTERS)])
			return pd_strdup(PD_UNKNOWN_LABELS);
	}
	return pd_text_take(&text);
}

static struct pd_node_pod *put_object(struct pd_pods *pods, const char *uid, struct json_object *object)
{
	const char *quality = pd_json_string_at(object, "/status/qosClass");
	const char *namespace = pd_json_string_at(object, "/metadata/namespace");
	AUTO_FREE char *plain = pd_kubelet_pod_cgroup(&pods->kubelet, PD_CGROUPFS_DRIVER, quality, uid);
	AUTO_FREE char *slice = pd_kubelet_pod_cgroup(&pods->kubelet, PD_SYSTEMD_DRIVER, quality, uid);
	AUTO_FREE char *labels = labels_of(object);

	return put(pods, &(struct pd_pod){uid,
	                                  namespace,
	                                  labels,
	                                  {[PD_CGROUPFS_DRIVER] = plain, [PD_SYSTEMD_DRIVER] = slice},
	                                  .spared = !strcmp(namespace, pods->spared_namespace)});
}

static void take(struct pd_watch *watch, struct json_object *object, bool deleted)
{
	const char *uid = pd_json_string_at(object, "/metadata/uid"),
	           *phase = pd_json_string_at(object, "/status/phase");
	bool has_ended = deleted || !strcmp(phase, "Succeeded") || !strcmp(phase, "Failed");
	struct pd_pods *pods = watch->context;
	struct pd_node_pod *pod;

	/* A static pod's mirror has a UID of its own, and anybody who can make pods can forge what it
	 * mirrors. */
	if (!pd_is_pod_uid(uid) || pd_json_at(object, "/metadata/annotations/kubernetes.io~1config.mirror") ||
	    (has_ended && !pd_pods_find(pods, uid)))
		return;
	pod = put_object(pods, uid, object);
	free(pod->name);
	pod->name = pd_strdup(pd_json_string_at(object, "/metadata/name"));
	pod->listing = watch->listing;
	pod->has_ended = has_ended;
	pod->on_host_network = json_object_get_boolean(pd_json_at(object, "/spec/hostNetwork"));
	pod->is_installer = pod->now.pod.spared && !has_ended &&
	                    !strcmp(pd_json_string_at(object, "/metadata/labels/app.kubernetes.io~1name"),
	                            "paddock-agent");
	pd_pod_names_write(uid, object);
}

static void sweep(struct pd_watch *watch)
{
	struct pd_pods *pods = watch->context;

	vec_each(pod, &pods->list)
		(*pod)->has_ended |= (*pod)->listing != watch->listing;
	pods->changed = true;
}

void pd_pods_init(struct pd_pods *pods, const char *node)
{
	AUTO_FREE char *escaped = curl_easy_escape(NULL, node, 0);

	pods->watch = (struct pd_watch){"this node's pods",
	                                pd_format("/api/v1/pods?fieldSelector=spec.nodeName%%3D%s&", escaped),
	                                take, sweep, .context = pods};
}

void pd_pods_drop_ended(struct pd_pods *pods)
{
	size_t kept = 0;

	vec_each(place, &pods->list) {
		struct pd_node_pod *pod = *place;

		if (!pod->has_ended || pd_pod_has_cgroup(pod)) {
			pods->list.items[kept++] = pod;
			continue;
		}
		forget(&pod->now);
		forget(&pod->before);
		free(pod->name);
		free(pod);
		pods->changed = true;
	}
	pods->list.count = kept;
}
