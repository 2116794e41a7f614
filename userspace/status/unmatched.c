// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/unmatched.h"

static const char *copy(const char *text)
{
	return text ? pd_strdup(text) : NULL;
}

void pd_unmatched_add(struct pd_unmatched_list *list, struct pd_unmatched entry)
{
	vec_push(list, (struct pd_unmatched){entry.block, copy(entry.what), copy(entry.file), entry.line,
	                                     copy(entry.instance), copy(entry.reason), copy(entry.meant)});
}

void pd_unmatched_free(struct pd_unmatched_list *list)
{
	vec_each(entry, list) {
		free((char *)entry->what);
		free((char *)entry->file);
		free((char *)entry->instance);
		free((char *)entry->reason);
		free((char *)entry->meant);
	}
	vec_free(list);
}
