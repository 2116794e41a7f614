// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/recovery/impose.h"
#include "userspace/recovery/show.h"

/* A mistyped name under a wildcard would otherwise be quarantined, and the real workload left running. */
static int check_exists(const struct pd_cgroup *cgroup)
{
	if (cgroup->id)
		return 0;
	pd_print_error("there is no cgroup %s", cgroup->path);
	pd_print_hint("to keep a stopped workload from starting, pass --absent");
	return -EINVAL;
}

static void warn_if_partial(const struct pd_cgroup *cgroup)
{
	AUTO_LIVE struct pd_live live = {0};
	struct pd_membership membership;
	unsigned innermost = 0;

	if (pd_live_open(&live))
		return;
	membership = pd_cgroup_membership(live.image, cgroup);
	for (unsigned i = 0; i < membership.count; i++) {
		if (!(membership.instance[i].block->flags & PD_BLOCK_QUARANTINE) &&
		    membership.instance[i].level > innermost)
			innermost = membership.instance[i].level;
	}
	if (innermost && innermost < cgroup->depth)
		pd_print_warning("%s is only a part of an instance: the rest of %s still runs", cgroup->path,
		                 cgroup->level[innermost - 1].name);
}

enum pd_exit pd_command_quarantine(struct pd_call *call)
{
	AUTO_QUARANTINE struct pd_quarantine quarantine = {0};
	AUTO_JSON struct json_object *json = NULL;
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	bool absent = false, as_json = false;
	const char *reason = NULL;
	const struct pd_option options[] = {
	        {"reason", "keep this text with it", .value = &reason, .value_name = "TEXT"},
	        {"absent", "go ahead even if the cgroup does not exist now", .flag = &absent},
	        PD_OPTION_JSON(&as_json),
	        {0},
	};
	int result;

	pd_call_parse(call, options, 1, 1);
	result = pd_quarantine_target(call->operands[0], &cgroup);
	if (!result && !absent)
		result = check_exists(&cgroup);
	if (result || (result = pd_quarantine_impose(&cgroup, reason, &quarantine)))
		return pd_exit_status(result);
	warn_if_partial(&cgroup);
	if (as_json) {
		pd_quarantine_add_json(json = json_object_new_object(), &quarantine);
		pd_json_print(json);
	} else {
		pd_quarantine_print(&quarantine);
	}
	return quarantine.record.fault && pd_quarantines_complain() ? PD_EXIT_FINDING : PD_EXIT_DONE;
}
