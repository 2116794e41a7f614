// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/denials.h"

#include "userspace/log/event_text.h"
#include "userspace/system/clock.h"
#include "userspace/system/workload.h"

#include <string.h>
#include <sys/param.h>

/* So many Events at once, and then one in so many milliseconds. */
#define POD_BURST 5
#define POD_INTERVAL_MS 60000
#define NODE_BURST 20
#define NODE_INTERVAL_MS 10000
/* The pod's status gives a container's name only a little after its start. */
#define NAMING_MS 5000
#define LONGEST_MESSAGE 1000

/* It may outlast the pod's place on the node. */
struct pd_pod_denials {
	char *uid, *namespace, *name;
	struct pd_events waiting;
	int64_t spent_until, waiting_since;
	int64_t namespace_served;
	uint64_t told[POD_BURST]; /* the digests of its latest Events */
	size_t events;
};

/* Each use adds its interval to `spent_until`, which may lie at most a burst ahead. */
static bool may_spend(int64_t spent_until, int64_t burst, int64_t interval, int64_t now)
{
	return spent_until <= now + (burst - 1) * interval;
}

static struct pd_pod_denials *denials_of(struct pd_denials *denials, const struct pd_node_pod *pod)
{
	struct pd_pod_denials *found;
	int64_t served = 0;

	vec_each(known, &denials->pods) {
		if (!strcmp((*known)->uid, pod->now.pod.uid))
			return *known;
		if (!strcmp((*known)->namespace, pod->now.pod.namespace))
			served = (*known)->namespace_served;
	}
	found = pd_alloc(1, sizeof(*found));
	*found = (struct pd_pod_denials){pd_strdup(pod->now.pod.uid), pd_strdup(pod->now.pod.namespace),
	                                 pd_strdup(pod->name), .namespace_served = served};
	vec_push(&denials->pods, found);
	return found;
}

static void add(struct pd_denials *denials, struct pd_pod_denials *pod, const struct pd_event *event)
{
	vec_each(waiting, &pod->waiting) {
		if (waiting->digest == event->digest) {
			waiting->count += event->count;
			return;
		}
	}
	/* A repeat waits until the pod has all its Events back, so that a new kind of denial finds some left.
	 */
	for (size_t i = 0; i < POD_BURST; i++) {
		if (pod->told[i] == event->digest && pod->spent_until > pd_now_ms()) {
			denials->dropped++;
			return;
		}
	}
	if (!pod->waiting.count)
		pod->waiting_since = pd_now_ms();
	if (pod->waiting.count < POD_BURST)
		vec_push(&pod->waiting, *event);
	else
		denials->dropped++;
}

/* Any user can give a cgroup a pod's UID, so the whole path must be the pod's. */
static const struct pd_node_pod *pod_of(const struct pd_pods *pods, const char *cgroup)
{
	char uid[PD_POD_UID_LENGTH + 1];
	const struct pd_node_pod *pod = pd_pod_uid_of(cgroup, uid) ? pd_pods_find(pods, uid) : NULL;

	for (int driver = 0; pod && pod->name && driver < PD_CGROUP_DRIVERS; driver++)
		if (!strncmp(cgroup, pod->now.pod.cgroup[driver], strlen(pod->now.pod.cgroup[driver])))
			return pod;
	return NULL;
}

static void forget_idle(struct pd_denials *denials, const struct pd_pods *pods)
{
	int64_t now = pd_now_ms();
	size_t kept = 0;

	vec_each(place, &denials->pods) {
		struct pd_pod_denials *pod = *place;

		if (pod->waiting.count ? now < pod->waiting_since + (int64_t)POD_BURST * POD_INTERVAL_MS ||
		                                 pd_pods_find(pods, pod->uid)
		                       : now < pod->spent_until) {
			denials->pods.items[kept++] = pod;
			continue;
		}
		denials->dropped += pod->waiting.count;
		vec_free(&pod->waiting);
		free(pod->uid);
		free(pod->namespace);
		free(pod->name);
		free(pod);
	}
	denials->pods.count = kept;
}

void pd_denials_read(struct pd_denials *denials, const struct pd_pods *pods)
{
	struct pd_events events = {0};

	if (!denials->log.slots || !pd_log_is_current(&denials->log)) {
		pd_log_close(&denials->log);
		pd_log_open(&denials->log);
	}
	pd_log_read(&denials->log, &events);
	/* What is in the log at the start may have been sent by an earlier agent. */
	vec_each(event, &events) {
		const struct pd_node_pod *pod = pod_of(pods, event->cgroup);

		if (denials->has_read && pod && event->logged != PD_LOGGED_AUDITED)
			add(denials, denials_of(denials, pod), event);
	}
	denials->has_read = true;
	vec_free(&events);
	forget_idle(denials, pods);
}

static struct json_object *describe(const char *node, const struct pd_pod_denials *pod,
                                    const struct pd_event *event)
{
	AUTO_FREE char *sentence = pd_event_sentence(event, NULL),
	               *message = pd_strndup(sentence, MIN(strlen(sentence), LONGEST_MESSAGE));
	AUTO_FREE char *name = pd_format("%.50s-", pod->uid);
	struct json_object *object = json_object_new_object(),
	                   *about = pd_json_add_object(object, "involvedObject");
	struct json_object *source = pd_json_add_object(object, "source");
	time_t seconds = pd_event_time(event) / 1000;
	char time[32];
	struct tm parts;

	strftime(time, sizeof(time), "%FT%TZ", gmtime_r(&seconds, &parts));
	pd_json_add_text(pd_json_add_object(object, "metadata"), "generateName", name);
	pd_json_add_text(about, "apiVersion", "v1");
	pd_json_add_text(about, "kind", "Pod");
	pd_json_add_text(about, "namespace", pod->namespace);
	pd_json_add_text(about, "name", pod->name);
	pd_json_add_text(about, "uid", pod->uid);
	pd_json_add_text(source, "component", "paddock");
	pd_json_add_text(source, "host", node);
	pd_json_add_text(object, "type", "Warning");
	pd_json_add_text(object, "reason", event->logged == PD_LOGGED_DENIED ? "Denied" : "WouldDeny");
	pd_json_add_text(object, "message", message);
	pd_json_add_text(object, "firstTimestamp", time);
	pd_json_add_text(object, "lastTimestamp", time);
	pd_json_add_number(object, "count", MIN(event->count, INT32_MAX));
	return object;
}

/* Namespaces take turns, so that one with many noisy pods cannot use up the node's Events. */
static struct pd_pod_denials *next_pod(const struct pd_denials *denials, int64_t now)
{
	struct pd_pod_denials *next = NULL;

	vec_each(place, &denials->pods) {
		struct pd_pod_denials *pod = *place;

		if (pod->waiting.count && now >= pod->waiting_since + NAMING_MS &&
		    may_spend(pod->spent_until, POD_BURST, POD_INTERVAL_MS, now) &&
		    (!next || pod->namespace_served < next->namespace_served ||
		     (pod->namespace_served == next->namespace_served &&
		      pod->spent_until < next->spent_until)))
			next = pod;
	}
	return next;
}

static void send_one(struct pd_api *api, struct pd_denials *denials, struct pd_pod_denials *pod, int64_t now)
{
	AUTO_JSON struct json_object *event = describe(denials->node, pod, pod->waiting.items);
	AUTO_FREE char *path = pd_format("/api/v1/namespaces/%s/events", pod->namespace);

	pd_request_start(api, &denials->request, PD_CREATE, path, event);
	pod->told[pod->events++ % POD_BURST] = pod->waiting.items->digest;
	memmove(pod->waiting.items, pod->waiting.items + 1, --pod->waiting.count * sizeof(struct pd_event));
	pod->spent_until = MAX(pod->spent_until, now) + POD_INTERVAL_MS;
	denials->node_spent_until = MAX(denials->node_spent_until, now) + NODE_INTERVAL_MS;
	vec_each(other, &denials->pods)
		if (!strcmp((*other)->namespace, pod->namespace))
			(*other)->namespace_served = denials->node_spent_until;
}

void pd_denials_advance(struct pd_api *api, struct pd_denials *denials)
{
	struct pd_request *request = &denials->request;
	int64_t now = pd_now_ms();
	struct pd_pod_denials *pod;

	if (request->done && pd_request_succeeded(request)) {
		denials->sent++;
		denials->back_off.failures = 0;
	} else if (request->done) {
		denials->dropped++;
		if (request->status == 401)
			pd_api_doubt_token(api, request);
		/* A namespace that is being deleted, or is past its quota, refuses only for itself. */
		if (request->status != 403 && request->status != 404)
			pd_request_back_off(api, request, "write an Event", &denials->back_off);
	}
	if (request->done)
		pd_request_end(api, request);
	if (!pd_request_is_idle(request) || now < denials->back_off.until ||
	    !may_spend(denials->node_spent_until, NODE_BURST, NODE_INTERVAL_MS, now))
		return;
	pod = next_pod(denials, now);
	if (pod)
		send_one(api, denials, pod, now);
}
