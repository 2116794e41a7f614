// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/loader/change.h"
#include "userspace/loader/commit.h"
#include "userspace/versions/store.h"

static int remove_boundaries(char *const *names, size_t count)
{
	AUTO_CHANGE struct pd_change change = {.quick = true};
	int result = pd_change_begin(&change);

	if (result)
		return result;
	for (size_t i = 0; i < count; i++) {
		const struct pd_block *block = pd_live_find(&change.live, names[i]);

		if (!block)
			result = pd_refuse("no boundary %s is loaded, so nothing is removed", names[i]);
		else if (block->flags & PD_BLOCK_QUARANTINE)
			result =
			        pd_refuse("%s is a quarantine, which only `paddock recover` lifts", names[i]);
		pd_change_remove(&change, names[i]);
	}
	result = result ?: pd_change_commit(&change);
	for (size_t i = 0; !result && i < count; i++)
		pd_versions_note_removal(names[i]);
	return result;
}

enum pd_exit pd_command_remove(struct pd_call *call)
{
	int result;

	pd_call_parse(call, NULL, 1, PD_ANY_NUMBER);
	result = remove_boundaries(call->operands, call->count);
	for (size_t i = 0; !result && i < call->count; i++)
		pd_print_line("removed %s", call->operands[i]);
	return pd_exit_status(result);
}
