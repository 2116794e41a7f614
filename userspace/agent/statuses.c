// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/roles.h"

#include "userspace/agent/reports.h"
#include "userspace/agent/settings.h"
#include "userspace/system/clock.h"

#include <sys/param.h>

#define CREDENTIALS "/var/run/secrets/kubernetes.io/serviceaccount"
/* Every node hears of each write, so the more nodes there are, the fewer writes. */
#define HEARD_A_SECOND 2500
#define SHORTEST_PAUSE_MS 50
/* For one resource. */
#define SHORTEST_INTERVAL_MS 2000
#define LONGEST_ERROR 1000

struct writer {
	struct pd_api api;
	struct pd_resources resources;
	struct pd_reports reports;
	struct pd_request request;
	struct pd_back_off back_off;
	bool may_differ;
};

static bool is_unchecked(const struct pd_resource *resource)
{
	return !resource->is_current;
}

/* A member that is null is deleted by the patch, and equals an absent one. */
static struct json_object *status_of(const struct pd_resource *resource, const struct pd_tally *tally)
{
	AUTO_FREE char *error = resource->error ? pd_format("%.*s", LONGEST_ERROR, resource->error)
	                        : tally->error
	                                ? pd_format("%.*s (on %s)", LONGEST_ERROR, tally->error, tally->node)
	                                : NULL;
	AUTO_FREE char *warning =
	        resource->warning ? pd_format("%.*s", LONGEST_ERROR, resource->warning) : NULL;
	struct json_object *status = json_object_new_object();

	pd_json_add_number(status, "observedGeneration", resource->generation);
	pd_json_add_text(status, "mode",
	                 !resource->selection.is_known  ? NULL
	                 : resource->selection.enforces ? "enforce"
	                                                : "audit");
	pd_json_add_number(status, "nodes", tally->in_force);
	pd_json_add_number(status, "failedNodes", tally->failed);
	pd_json_add_text(status, "error", error);
	pd_json_add_text(status, "warning", warning);
	return status;
}

enum urgency {
	AS_IT_IS,
	COUNTS_DIFFER,
	VERDICT_DIFFERS,
};

static enum urgency compare(const struct pd_resource *resource, struct json_object *wanted)
{
	AUTO_JSON struct json_object *present = pd_api_parse(resource->status, strlen(resource->status));
	enum urgency urgency = AS_IT_IS;

	json_object_object_foreach(wanted, key, value) {
		if (!json_object_equal(value, json_object_object_get(present, key)))
			urgency = MAX(urgency, !strcmp(key, "nodes") || !strcmp(key, "failedNodes")
			                               ? COUNTS_DIFFER
			                               : VERDICT_DIFFERS);
	}
	return urgency;
}

static void write_status(struct writer *writer, struct pd_resource *resource, const struct pd_tally *tally)
{
	AUTO_JSON struct json_object *patch = json_object_new_object();
	AUTO_FREE char *path =
	        resource->namespace ? pd_format(PD_API_GROUP "/namespaces/%s/boundaries/%s/status",
	                                        resource->namespace, resource->name)
	                            : pd_format(PD_API_GROUP "/clusterboundaries/%s/status", resource->name);

	/* So that it is refused for a later resource of the same name. */
	pd_json_add_text(pd_json_add_object(patch, "metadata"), "uid", resource->uid);
	json_object_object_add(patch, "status", status_of(resource, tally));
	pd_request_start(&writer->api, &writer->request, PD_MERGE, path, patch);
	resource->status_written = pd_now_ms();
	vec_each(other, &writer->resources.list)
		if (!strcmp((*other)->namespace ?: "", resource->namespace ?: ""))
			(*other)->namespace_served = resource->status_written;
}

/* Namespaces take turns. Within one, an error or a new generation goes before a count. */
static bool goes_before(const struct pd_resource *one, enum urgency urgency, const struct pd_resource *other,
                        enum urgency others_urgency)
{
	if (one->namespace_served != other->namespace_served)
		return one->namespace_served < other->namespace_served;
	return urgency != others_urgency ? urgency > others_urgency
	                                 : one->status_written < other->status_written;
}

static void write_most_urgent(struct writer *writer)
{
	AUTO_FREE struct pd_tally *tallies = pd_reports_tally(&writer->reports, &writer->resources);
	struct pd_resource *const *resources = writer->resources.list.items;
	enum urgency highest = AS_IT_IS;
	size_t chosen = 0;

	writer->may_differ = false;
	for (size_t i = 0; i < writer->resources.list.count; i++) {
		AUTO_JSON struct json_object *wanted = status_of(resources[i], &tallies[i]);
		enum urgency urgency = resources[i]->is_current || resources[i]->error
		                               ? compare(resources[i], wanted)
		                               : AS_IT_IS;

		writer->may_differ |= urgency;
		if (!urgency || pd_now_ms() < resources[i]->status_written + SHORTEST_INTERVAL_MS)
			continue;
		if (!highest || goes_before(resources[i], urgency, resources[chosen], highest)) {
			highest = urgency;
			chosen = i;
		}
	}
	if (highest)
		write_status(writer, resources[chosen], &tallies[chosen]);
	writer->back_off.until =
	        pd_now_ms() + MAX(SHORTEST_PAUSE_MS, writer->reports.list.count * 1000 / HEARD_A_SECOND);
}

static void advance(struct writer *writer)
{
	struct pd_request *request = &writer->request;
	int compilers[PD_COMPILERS];

	pd_api_wait(&writer->api, writer->may_differ ? SHORTEST_PAUSE_MS : 1000, compilers,
	            pd_resources_compilers(&writer->resources, compilers));
	pd_resources_advance(&writer->api, &writer->resources);
	pd_reports_advance(&writer->api, &writer->reports);
	pd_resources_compile(&writer->resources, is_unchecked, false);
	writer->may_differ |= writer->resources.changed || writer->reports.changed;
	writer->resources.changed = writer->reports.changed = false;
	if (request->done) {
		if (pd_request_succeeded(request))
			writer->back_off.failures = 0;
		/* Any other refusal is about that one resource, and must not slow the rest. */
		else if (request->status / 100 != 4 || request->status == 401 || request->status == 403 ||
		         request->status == 429)
			pd_request_back_off(&writer->api, request, "write a status", &writer->back_off);
		pd_request_end(&writer->api, request);
	}
	if (writer->may_differ && pd_request_is_idle(request) && pd_now_ms() >= writer->back_off.until &&
	    pd_resources_are_in_step(&writer->resources) && pd_reports_are_in_step(&writer->reports))
		write_most_urgent(writer);
}

int pd_agent_write_statuses(void)
{
	static struct writer writer;

	writer.api = (struct pd_api){pd_setting_server(), CREDENTIALS "/ca.crt", CREDENTIALS "/token",
	                             .token = pd_strdup(CREDENTIALS "/token")};
	pd_resources_init(&writer.resources);
	pd_reports_init(&writer.reports, pd_setting("PADDOCK_NAMESPACE"));
	for (;;)
		advance(&writer);
}
