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
	*report = (struct pd_report){pd_strdup(node), .listing = watch->listing};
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

void pd_reports_init(struct pd_reports *reports, const char *namespace)
{
	*reports = (struct pd_reports){
	        .watch = {"the NodeReports", pd_format(PD_API_GROUP "/namespaces/%s/nodereports?", namespace),
	                  take, sweep, .context = reports}};
}

struct pd_tally *pd_reports_tally(const struct pd_reports *reports, const struct pd_resources *resources)
{
	struct pd_tally *tallies = pd_alloc(resources->list.count, sizeof(*tallies));

	vec_each(report, &reports->list) {
		vec_each(boundary, &(*report)->boundaries) {
			ssize_t place = pd_resources_find(resources, boundary->uid);
			struct pd_tally *tally;

			if (place < 0 || resources->list.items[place]->generation != boundary->generation)
				continue;
			tally = &tallies[place];
			tally->in_force += !boundary->error;
			tally->failed += boundary->error != NULL;
			if (boundary->error && (!tally->node || strcmp((*report)->node, tally->node) < 0)) {
				tally->node = (*report)->node;
				tally->error = boundary->error;
			}
		}
	}
	return tallies;
}
