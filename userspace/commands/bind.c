// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/loader/change.h"
#include "userspace/loader/commit.h"

static int bind_cgroup(const char *name, const struct pd_cgroup *cgroup, bool confine_self)
{
	AUTO_CHANGE struct pd_change change = {.confine_self = confine_self};

	return pd_change_begin(&change) ?: pd_change_bind(&change, name, cgroup) ?: pd_change_commit(&change);
}

enum pd_exit pd_command_bind(struct pd_call *call)
{
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	bool confine_self = false;
	const char *pid = NULL;
	const struct pd_option options[] = {
	        {"pid", "take the cgroup that this process is in", .value = &pid, .value_name = "PID"},
	        {"confine-self", "go ahead even if this confines the caller's own cgroup",
	         .flag = &confine_self},
	        {0},
	};
	int result;

	pd_call_parse(call, options, 1, 2);
	if (!pid == (call->count == 1))
		pd_call_misused(call, "bind needs either a CGROUP or --pid");
	result = pid ? pd_cgroup_of_process(pd_call_pid(call, pid), &cgroup)
	             : pd_cgroup_find(call->operands[1], &cgroup);
	if (!result)
		result = bind_cgroup(call->operands[0], &cgroup, confine_self);
	if (!result)
		pd_print_line("bound %s to %s", cgroup.path, call->operands[0]);
	return pd_exit_status(result);
}
