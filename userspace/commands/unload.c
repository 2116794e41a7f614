// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/loader/change.h"
#include "userspace/loader/commit.h"

enum pd_exit pd_command_unload(struct pd_call *call)
{
	bool was_loaded;
	int result;

	pd_call_parse(call, NULL, 0, 0);
	result = pd_unload(&was_loaded);
	if (!result)
		puts(was_loaded ? "unloaded: nothing is enforced" : "nothing was loaded");
	return pd_exit_status(result);
}
