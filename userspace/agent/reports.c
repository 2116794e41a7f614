// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/reports.h"

#include "userspace/system/workload.h"

#include <string.h>

struct reported {
	char uid[PD_POD_UID_LENGTH + 1];
	int64_t generation;
	char *error;
};

struct pd_report {
	char *node;
	char *owner; /* the UID of its pod */
	unsigned listing;
	VEC(struct reported) boundaries;
};

static void remove_at(struct pd_reports *reports, size_t place)
{
	struct pd_report *report = reports->list.items[place];

	vec_each(boundary, &report->boundaries)
		free(boundary->error);
	vec_free(&report->boundaries);
	free(report->node);
	free(report->owner);
	free(report);
	reports->list.items[place] = reports->list.items[--reports->list.count];
}

static void take(struct pd_watch *watch, struct json_object *object, bool deleted)
{
	const char *node = pd_json_string_at(object, "/metadata/name");
	struct json_object *boundaries = pd_json_at(object, "/boundaries");
	struct pd_reports *reports = watch->context;
	struct pd_report *report;

	reports->changed = true;
	for (size_t place = reports->list.count; place-- > 0;)
		if (!strcmp(reports->list.items[place]->node, node))
			remove_at(reports, place);
	if (deleted)
		return;
	report = pd_alloc(1, sizeof(*report));
	*report = (struct pd_report){pd_strdup(node),
	                             pd_strdup(pd_json_string_at(object, "/metadata/ownerReferences/0/uid")),
	                             .listing = watch->listing};
	for (size_t i = 0; i < pd_json_length(boundaries); i++) {
		struct json_object *entry = json_object_array_get_idx(boundaries, i);
		const char *error = pd_json_string_at(entry, "/error");
		struct reported boundary = {.generation =
		                                    json_object_get_int64(pd_json_at(entry, "/generation")),
		                            .error = *error ? pd_strdup(error) : NULL};

		snprintf(boundary.uid, sizeof(boundary.uid), "%s", pd_json_string_at(entry, "/uid"));
		vec_push(&report->boundaries, boundary);
	}
	vec_push(&reports->list, report);
}

static void sweep(struct pd_watch *watch)
{
	struct pd_reports *reports = watch->context;

	for (size_t place = reports->list.count; place-- > 0;)
		if (reports->list.items[place]->listing != watch->listing)
			remove_at(reports, place);
	reports->changed = true;
}

static void take_pod(struct pd_watch *watch, struct json_object *pod, bool deleted)
{
	struct json_object *conditions = pd_json_at(pod, "/status/conditions");
	const char *uid = pd_json_string_at(pod, "/metadata/uid");
	struct pd_reports *reports = watch->context;

	json_object_object_del(reports->ready_pods, uid);
	for (size_t i = 0; !deleted && i < pd_json_length(conditions); i++) {
		struct json_object *condition = json_object_array_get_idx(conditions, i);

		if (!strcmp(pd_json_string_at(condition, "/type"), "Ready") &&
		    !strcmp(pd_json_string_at(condition, "/status"), "True"))
			pd_json_add_number(reports->ready_pods, uid, watch->listing);
	}
	reports->changed = true;
}

static void sweep_pods(struct pd_watch *watch)
{
	struct pd_reports *reports = watch->context;

	json_object_object_foreach(reports->ready_pods, uid, listing) {
		if (json_object_get_uint64(listing) != watch->listing)
			json_object_object_del(reports->ready_pods, uid);
	}
	reports->changed = true;
}

void pd_reports_init(struct pd_reports *reports, const char *namespace)
{
	*reports = (struct pd_reports){
	        .watch = {"the NodeReports", pd_format(PD_API_GROUP "/namespaces/%s/nodereports?", namespace),
	                  take, sweep, .context = reports},
	        .ready_pods = json_object_new_object(),
	        .pod_watch = {"the DaemonSet's pods", pd_format("/api/v1/namespaces/%s/pods?", namespace),
	                      take_pod, sweep_pods, .context = reports},
	};
}

void pd_reports_advance(struct pd_api *api, struct pd_reports *reports)
{
	pd_watch_advance(api, &reports->watch);
	pd_watch_advance(api, &reports->pod_watch);
}

bool pd_reports_are_in_step(const struct pd_reports *reports)
{
	return pd_watch_is_in_step(&reports->watch) && pd_watch_is_in_step(&reports->pod_watch);
}

struct pd_tally *pd_reports_tally(const struct pd_reports *reports, const struct pd_resources *resources)
{
	struct pd_tally *tallies = pd_alloc(resources->list.count, sizeof(*tallies));

	vec_each(report, &reports->list) {
		bool is_ready = json_object_object_get(reports->ready_pods, (*report)->owner);

		vec_each(boundary, &(*report)->boundaries) {
			ssize_t place = pd_resources_find(resources, boundary->uid);
			struct pd_tally *tally;

			if (place < 0 || resources->list.items[place]->generation != boundary->generation)
				continue;
			tally = &tallies[place];
			tally->in_force += is_ready && !boundary->error;
			tally->failed += boundary->error != NULL;
			if (boundary->error && (!tally->node || strcmp((*report)->node, tally->node) < 0)) {
				tally->node = (*report)->node;
				tally->error = boundary->error;
			}
		}
	}
	return tallies;
}
