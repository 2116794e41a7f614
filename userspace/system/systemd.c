// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/systemd.h"

#include "policy-compiler/language/unit_names.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define SERVICE "org.freedesktop.systemd1"
#define MANAGER_PATH "/org/freedesktop/systemd1"
#define MANAGER SERVICE ".Manager"
#define ANY_UNIT "*.@(service|socket|target|device|mount|automount|swap|timer|path|slice|scope)"

#define AUTO_BUS CLEANUP(sd_bus_flush_close_unrefp)
#define AUTO_BUS_ERROR CLEANUP(sd_bus_error_free)
#define AUTO_BUS_MESSAGE CLEANUP(sd_bus_message_unrefp)

bool pd_systemd_is_running(void)
{
	return sd_booted() > 0;
}

static int connect_directly(sd_bus **bus)
{
	int result = sd_bus_new(bus);

	if (result >= 0)
		result = sd_bus_set_address(*bus, "unix:path=/run/systemd/private");
	return result < 0 ? result : sd_bus_start(*bus);
}

/* As systemctl does, root tries systemd's own socket first, since there may be no bus yet, or none at all. */
static int connect_to_systemd(sd_bus **bus)
{
	int result = connect_directly(bus);

	if (result < 0) {
		*bus = sd_bus_unref(*bus);
		result = sd_bus_open_system(bus);
	}
	return result < 0 ? pd_failed(result, "cannot reach systemd") : 0;
}

/* `value` is to be freed. It stays NULL if the name is no unit's, or the unit has no such property. */
static int read_property(sd_bus *bus, const char *unit, const char *type, const char *name, char **value)
{
	AUTO_FREE char *interface = pd_format(SERVICE ".%c%s", toupper((unsigned char)*type), type + 1);
	AUTO_BUS_ERROR sd_bus_error error = SD_BUS_ERROR_NULL;
	AUTO_FREE char *object = NULL;
	int result = sd_bus_path_encode(MANAGER_PATH "/unit", unit, &object);

	/* Asking about a unit makes systemd load it. */
	if (result >= 0)
		result = sd_bus_get_property_string(bus, SERVICE, object, interface, name, &error, value);
	if (result >= 0 ||
	    sd_bus_error_has_names(&error, SD_BUS_ERROR_INVALID_ARGS, SD_BUS_ERROR_UNKNOWN_OBJECT,
	                           SD_BUS_ERROR_UNKNOWN_INTERFACE, SD_BUS_ERROR_UNKNOWN_PROPERTY))
		return 0;
	return pd_unable("systemd could not describe %s: %s", unit, error.message ?: strerror(-result));
}

static void add_level(struct pd_text *cgroup, const char *unit)
{
	AUTO_FREE char *name = pd_unit_cgroup_name(unit);

	pd_text_printf(cgroup, "/%s", name);
}

static char *cgroup_in_slice(const char *slice, const char *unit)
{
	struct pd_text cgroup = {0};

	/* The slice a-b.slice is inside a.slice, and -.slice is the root. */
	if (strcmp(slice, "-.slice") != 0) {
		for (const char *dash = slice; (dash = strchr(dash, '-')); dash++) {
			AUTO_FREE char *above = pd_format("%.*s.slice", (int)(dash - slice), slice);

			add_level(&cgroup, above);
		}
		add_level(&cgroup, slice);
	}
	add_level(&cgroup, unit);
	return pd_text_take(&cgroup);
}

int pd_systemd_unit_cgroup(const char *unit, char **path)
{
	/* As for systemctl, a name without a type is a service's. */
	AUTO_FREE char *name =
	        pd_format("%s%s", unit, fnmatch(ANY_UNIT, unit, FNM_EXTMATCH) ? ".service" : "");
	AUTO_FREE char *state = NULL, *id = NULL, *slice = NULL, *actual = NULL;
	AUTO_BUS sd_bus *bus = NULL;
	int result = connect_to_systemd(&bus) ?: read_property(bus, name, "unit", "LoadState", &state);

	/* The name may be an alias, and the cgroup is named after the ID. */
	if (!result && state && !strcmp(state, "loaded"))
		result = read_property(bus, name, "unit", "Id", &id);
	if (!result && id)
		result = read_property(bus, name, strrchr(name, '.') + 1, "Slice", &slice)
		                 ?: read_property(bus, name, strrchr(name, '.') + 1, "ControlGroup", &actual);
	if (result)
		return result;
	if (!slice || !*slice)
		return pd_refuse("systemd has no unit %s that runs in a cgroup", unit);
	/* systemd tells only once the cgroup exists. */
	*path = actual && *actual ? pd_strdup(actual) : cgroup_in_slice(slice, id);
	return 0;
}

struct awaited_job {
	const char *object;
	char *outcome; /* NULL until it has ended */
};

static int note_job_removed(sd_bus_message *message, void *context, sd_bus_error *error)
{
	struct awaited_job *job = context;
	const char *object, *outcome;

	(void)error;
	if (sd_bus_message_read(message, "uoss", NULL, &object, NULL, &outcome) > 0 && job->object &&
	    !job->outcome && !strcmp(object, job->object))
		job->outcome = pd_strdup(outcome);
	return 0;
}

/* Gives systemd's word for how the start ended, to be freed. Prints nothing. */
static int start_scope(sd_bus *bus, const char *unit, const char *description, sd_bus_error *error,
                       char **outcome)
{
	CLEANUP(sd_bus_slot_unrefp) sd_bus_slot *match = NULL;
	AUTO_BUS_MESSAGE sd_bus_message *reply = NULL;
	struct awaited_job job = {0};
	/* On systemd's own socket there is no other sender. */
	int result = sd_bus_match_signal(bus, &match, sd_bus_is_bus_client(bus) > 0 ? SERVICE : NULL,
	                                 MANAGER_PATH, MANAGER, "JobRemoved", note_job_removed, &job);

	if (result < 0)
		return result;
	/* clang-format off */
	result = sd_bus_call_method(bus, SERVICE, MANAGER_PATH, MANAGER, "StartTransientUnit", error, &reply,
	                            "ssa(sv)a(sa(sv))", unit, "fail", 4,
	                            "Description", "s", description,
	                            "Delegate", "b", true,
	                            "CollectMode", "s", "inactive-or-failed",
	                            "PIDs", "au", 1, (uint32_t)getpid(),
	                            0);
	/* clang-format on */
	if (result >= 0)
		result = sd_bus_message_read(reply, "o", &job.object);
	while (result >= 0 && !job.outcome) {
		result = sd_bus_process(bus, NULL);
		if (!result)
			result = sd_bus_wait(bus, UINT64_MAX);
	}
	*outcome = job.outcome;
	return result;
}

int pd_systemd_enter_scope(const char *unit, const char *description, char **path)
{
	AUTO_BUS_ERROR sd_bus_error error = SD_BUS_ERROR_NULL;
	AUTO_FREE char *outcome = NULL;
	AUTO_BUS sd_bus *bus = NULL;
	int result = connect_to_systemd(&bus);

	if (result)
		return result;
	result = start_scope(bus, unit, description, &error, &outcome);
	if (result < 0)
		return pd_unable("systemd did not make the scope %s: %s", unit,
		                 error.message ?: strerror(-result));
	if (strcmp(outcome, "done") != 0)
		return pd_unable("systemd did not make the scope %s: its job ended as `%s`", unit, outcome);
	/* Or the caller would go on to manage the cgroup that it was started in. */
	if (pd_cgroup_path_of_process(getpid(), path) || strcmp(basename(*path), unit) != 0)
		return pd_unable("systemd did not move this process into the scope %s", unit);
	return 0;
}
