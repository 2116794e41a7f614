// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/recovery/quarantine.h"
#include "userspace/recovery/recover.h"

static void print_outcome(const char *cgroup, const struct pd_recovery *recovery)
{
	size_t count = recovery->changes.count;

	pd_print_line("ended the tasks of %s%s", cgroup,
	              recovery->was_job ? ", wiped the job's scratch and withdrew its credentials" : "");
	vec_each(name, &recovery->matched)
		pd_print_line("the seal of %s matches", *name);
	for (size_t i = 0; !recovery->was_job && i < recovery->unsealed.count; i++)
		pd_print_line("%s has no seal", recovery->unsealed.items[i]);
	pd_seal_changes_show(&recovery->changes, NULL);
	pd_print_in(stdout, recovery->lifted ? PD_GREEN : PD_RED,
	            recovery->lifted ? "recovered" : "still quarantined");
	pd_print_line(": %s", cgroup);
	if (count)
		pd_print_hint("%zu %s from the seal: restore %s, or run `paddock seal %s` to accept %s",
		              count, pd_plural(count, "file differs", "files differ"),
		              pd_plural(count, "it", "them"), recovery->changes.items[0].boundary,
		              pd_plural(count, "it", "them"));
	else if (!recovery->lifted)
		pd_print_hint(
		        "nothing vouches for its files: restore them from a source that you trust, then "
		        "pass --without-seal");
}

static void print_json(const char *cgroup, const struct pd_recovery *recovery)
{
	AUTO_JSON struct json_object *json = json_object_new_object();

	pd_json_add_text(json, "cgroup", cgroup);
	pd_json_add_bool(json, "lifted", recovery->lifted);
	pd_json_add_bool(json, "job", recovery->was_job);
	pd_json_add_strings(json, "matched", &recovery->matched);
	pd_json_add_strings(json, "unsealed", &recovery->unsealed);
	pd_seal_changes_show(&recovery->changes, json);
	pd_json_print(json);
}

enum pd_exit pd_command_recover(struct pd_call *call)
{
	AUTO_RECOVERY struct pd_recovery recovery = {0};
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	bool json = false;
	const struct pd_option options[] = {
	        {"without-seal", "lift it even if there is no seal; one that differs still refuses",
	         .flag = &recovery.without_seal},
	        PD_OPTION_JSON(&json),
	        {0},
	};
	int result;

	pd_call_parse(call, options, 1, 1);
	result = pd_quarantine_target(call->operands[0], &cgroup) ?: pd_recover(cgroup.path, &recovery);
	if (result)
		return pd_exit_status(result);
	if (json)
		print_json(cgroup.path, &recovery);
	else
		print_outcome(cgroup.path, &recovery);
	return recovery.lifted ? PD_EXIT_DONE : PD_EXIT_FINDING;
}
