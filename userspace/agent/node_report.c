// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/node_report.h"

#include "userspace/system/clock.h"

#include <string.h>
#include <sys/param.h>

/* A boundary that is on every node makes them all report. So they spread that over the time that this gives.
 */
#define REPORTS_A_SECOND 100
#define SHORTEST_DELAY_MS 1000
/* It waits for work in hand, but not for ever. */
#define LONGEST_SETTLING_MS 30000

/* To be freed, or NULL. */
static char *error_of(const struct pd_enforcer *enforcer, const struct pd_resource *resource)
{
	if (resource->error)
		return pd_strdup(resource->error);
	if (enforcer->trouble && !resource->is_current)
		return pd_format("spec: the node cannot change its policy: %s", enforcer->trouble);
	if (resource->is_crowded)
		return pd_format(
		        "spec.select: more than %d Boundaries select one of its pods; a new such pod is held, and a running one lacks some",
		        PD_MAX_TENANTS_STACKED);
	return NULL;
}

static void add_boundary(struct json_object *boundaries, const struct pd_enforcer *enforcer,
                         const struct pd_resource *resource)
{
	AUTO_FREE char *error = error_of(enforcer, resource);
	struct json_object *entry;

	if (!resource->is_wanted || (!error && !resource->is_current))
		return;
	entry = pd_json_append_object(boundaries);
	pd_json_add_text(entry, "uid", resource->uid);
	pd_json_add_number(entry, "generation", resource->generation);
	if (error)
		pd_json_add_text(entry, "error", error);
}

/* The installer's pod owns it, so that it goes with the node. NULL while there is no such pod. */
static struct json_object *describe(const struct pd_node_report *report, const struct pd_enforcer *enforcer)
{
	struct json_object *object, *metadata, *owner, *boundaries;
	const struct pd_node_pod *installer = NULL;

	vec_each(pod, &enforcer->pods.list)
		if ((*pod)->is_installer && !(*pod)->has_ended)
			installer = *pod;
	if (!installer)
		return NULL;
	object = json_object_new_object();
	pd_json_add_text(object, "apiVersion", PD_API_VERSION);
	pd_json_add_text(object, "kind", "NodeReport");
	metadata = pd_json_add_object(object, "metadata");
	pd_json_add_text(metadata, "name", report->node);
	owner = pd_json_append_object(pd_json_add_array(metadata, "ownerReferences"));
	pd_json_add_text(owner, "apiVersion", "v1");
	pd_json_add_text(owner, "kind", "Pod");
	pd_json_add_text(owner, "name", installer->name);
	pd_json_add_text(owner, "uid", installer->now.pod.uid);
	boundaries = pd_json_add_array(object, "boundaries");
	vec_each(resource, &enforcer->resources.list)
		add_boundary(boundaries, enforcer, *resource);
	return object;
}

static int64_t delay(const struct pd_resources *resources)
{
	int64_t nodes = 0;

	vec_each(resource, &resources->list)
		nodes = MAX(nodes, (*resource)->nodes);
	return SHORTEST_DELAY_MS + arc4random_uniform(MIN(nodes, UINT16_MAX) * 1000 / REPORTS_A_SECOND + 1);
}

static void send_if_new(struct pd_api *api, struct pd_node_report *report, const struct pd_enforcer *enforcer)
{
	AUTO_JSON struct json_object *object = describe(report, enforcer);
	AUTO_FREE char *path =
	        pd_format(PD_API_GROUP "/namespaces/%s/nodereports/%s?fieldManager=paddock-agent&force=true",
	                  report->namespace, report->node);
	const char *text = pd_api_text(object);

	report->due = 0;
	report->sending = pd_digest_of(text, strlen(text));
	if (object && strcmp(report->sending.hex, report->sent.hex) != 0)
		pd_request_start(api, &report->request, PD_APPLY, path, object);
}

void pd_node_report_advance(struct pd_api *api, struct pd_node_report *report,
                            const struct pd_enforcer *enforcer)
{
	int64_t now = pd_now_ms();

	if (report->request.done) {
		if (pd_request_succeeded(&report->request)) {
			report->sent = report->sending;
			report->back_off.failures = 0;
		} else {
			if (report->request.status == 401)
				pd_api_doubt_token(api, &report->request);
			pd_request_back_off(api, &report->request, "write this node's report",
			                    &report->back_off);
			report->due = report->back_off.until;
			/* It may have been stored all the same. */
			report->sent = (struct pd_digest){0};
		}
		pd_request_end(api, &report->request);
	}
	if (report->publications != enforcer->publications && !report->due)
		report->due = now + delay(&enforcer->resources);
	report->publications = enforcer->publications;
	if (report->due && now >= report->due + (enforcer->is_behind ? LONGEST_SETTLING_MS : 0) &&
	    pd_request_is_idle(&report->request))
		send_if_new(api, report, enforcer);
}
