// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/show.h"

#include "userspace/system/files.h"

#define LISTED_CONNECTIONS 20

static void values_of(const struct pd_quarantine *quarantine, const char *key, struct pd_strings *values)
{
	vec_each(field, &quarantine->record.fields) {
		if (!strcmp(field->key, key))
			vec_push(values, pd_strdup(field->value));
	}
}

void pd_quarantine_print(const struct pd_quarantine *quarantine)
{
	const char *time = pd_record_get(&quarantine->record, "time");
	const char *reason = pd_record_get(&quarantine->record, "reason");
	AUTO_STRINGS struct pd_strings boundaries = {0}, connections = {0};

	values_of(quarantine, "boundary", &boundaries);
	values_of(quarantine, "connection", &connections);
	pd_print_in(stdout, PD_RED, quarantine->in_force ? "quarantined" : "quarantine not in force");
	pd_print_line(": %s", quarantine->cgroup ?: "an unknown cgroup");
	vec_each(name, &boundaries)
		pd_print_line("  boundary  %s", *name);
	if (time)
		pd_print_line("  since     %s", time);
	if (reason)
		pd_print_line("  reason    %s", reason);
	for (size_t i = 0; i < connections.count && i < LISTED_CONNECTIONS; i++)
		pd_print_line("  cut       tcp %s", connections.items[i]);
	if (connections.count > LISTED_CONNECTIONS)
		pd_print_line("  and %zu more, which --json lists", connections.count - LISTED_CONNECTIONS);
}

void pd_quarantine_add_json(struct json_object *json, const struct pd_quarantine *quarantine)
{
	AUTO_STRINGS struct pd_strings boundaries = {0}, connections = {0};

	values_of(quarantine, "boundary", &boundaries);
	values_of(quarantine, "connection", &connections);
	pd_json_add_text(json, "cgroup", quarantine->cgroup);
	pd_json_add_text(json, "name", quarantine->name);
	pd_json_add_bool(json, "in_force", quarantine->in_force);
	pd_json_add_bool(json, "stored", quarantine->stored);
	pd_json_add_strings(json, "boundaries", &boundaries);
	pd_json_add_text(json, "time", pd_record_get(&quarantine->record, "time"));
	pd_json_add_text(json, "reason", pd_record_get(&quarantine->record, "reason"));
	pd_json_add_strings(json, "connections", &connections);
	pd_json_add_text(json, "fault", quarantine->record.fault);
}
