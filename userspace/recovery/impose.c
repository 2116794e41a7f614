// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/impose.h"

#include "userspace/loader/commit.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/clock.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"
#include "userspace/system/tasks.h"
#include "userspace/system/watched.h"

#define RECORDED_CONNECTIONS 1000
#define DISCONNECT_PATIENCE_MS 60000

static int describe(struct pd_quarantine *quarantine, const struct pd_live *live, const char *reason)
{
	AUTO_STRINGS struct pd_strings boundaries = {0};

	pd_quarantine_boundaries(quarantine, live, &boundaries);
	if (!boundaries.count && !quarantine->in_force) {
		pd_print_error("%s is under no boundary", quarantine->cgroup);
		pd_print_hint("`paddock status` lists the instances, and `paddock bind` makes one");
		return -EINVAL;
	}
	pd_record_add(&quarantine->record, "cgroup", quarantine->cgroup);
	vec_each(name, &boundaries)
		pd_record_add(&quarantine->record, "boundary", *name);
	pd_record_add_time(&quarantine->record);
	if (reason)
		pd_record_add(&quarantine->record, "reason", reason);
	return 0;
}

static void disconnect(void *cgroup, int output)
{
	AUTO_STRINGS struct pd_strings connections = {0};

	pd_tasks_disconnect(cgroup, &connections);
	for (size_t i = 0; i < connections.count && i < RECORDED_CONNECTIONS; i++)
		pd_watched_write(output, connections.items[i], strlen(connections.items[i]) + 1);
}

/* Before the denials begin, since a workload that met those might exit and take the evidence with it. */
static void halt(struct pd_quarantine *quarantine)
{
	AUTO_TEXT struct pd_text connections = {0};
	int result = pd_cgroup_freeze(quarantine->cgroup);

	if (result)
		pd_print_warning("not every task in %s is frozen yet: %s", quarantine->cgroup,
		                 strerror(-result));
	/* A task can keep a socket locked for ever, by sending from memory that never arrives. */
	result = pd_run_watched(disconnect, quarantine->cgroup, pd_now_ms() + DISCONNECT_PATIENCE_MS,
	                        &connections);
	if (result)
		pd_print_warning("not every connection of %s was reset: %s", quarantine->cgroup,
		                 strerror(-result));
	for (size_t at = 0; at < connections.count; at += strlen(connections.items + at) + 1)
		pd_record_add(&quarantine->record, "connection", connections.items + at);
}

int pd_quarantine_impose(const struct pd_cgroup *cgroup, const char *reason, struct pd_quarantine *quarantine)
{
	/* With no walk of the cgroups, no workload can get this refused by passing a capacity. */
	AUTO_CHANGE struct pd_change change = {.quick = true};
	int result = pd_change_begin(&change), unstored = 0;

	if (result)
		return result;
	pd_quarantine_find(&change.live, cgroup->path, quarantine);
	if (!quarantine->stored)
		result = describe(quarantine, &change.live, reason);
	result = result ?: pd_quarantine_put(quarantine, &change) ?: pd_change_check(&change);
	if (result)
		return result;
	halt(quarantine);
	/* A full disk must not spare the workload. */
	if (!quarantine->stored)
		unstored = pd_record_write(PD_QUARANTINE_KIND, quarantine->name, &quarantine->record);
	quarantine->stored = !unstored;
	result = pd_change_commit(&change);
	if (result) {
		pd_print_hint("%s is frozen, but not yet denied anything: run this again", cgroup->path);
		return result;
	}
	quarantine->in_force = true;
	if (unstored)
		return pd_failed(unstored, "%s is quarantined only until a reboot: cannot write in " PD_STORE,
		                 cgroup->path);
	return 0;
}

int pd_quarantine_lift(const char *cgroup)
{
	AUTO_QUARANTINE struct pd_quarantine quarantine = {0};
	AUTO_CHANGE struct pd_change change = {.quick = true};
	int result = pd_change_begin(&change);

	if (result)
		return result;
	pd_quarantine_find(&change.live, cgroup, &quarantine);
	if (pd_change_remove(&change, quarantine.name) && (result = pd_change_commit(&change)))
		return result;
	/* Last, so that an interruption errs towards the quarantine's coming back. */
	result = pd_cgroup_thaw(cgroup) ?: pd_record_remove(PD_QUARANTINE_KIND, quarantine.name);
	return result ? pd_failed(result, "cannot finish lifting the quarantine of %s", cgroup) : 0;
}
