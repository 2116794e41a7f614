// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/suggestion_text.h"

#include "userspace/learn/proposal_text.h"

#include <string.h>

#define MARGIN "    "

void pd_suggestion_print(const struct pd_suggestion *suggestion)
{
	AUTO_FREE char *entries = pd_proposal_entries(&suggestion->additions);

	for (char *rest = entries, *line; (line = strsep(&rest, "\n")) && *line;)
		pd_print_line(MARGIN "%s", line);
	if (suggestion->advice)
		pd_print_line(MARGIN "# %s", suggestion->advice);
}

static struct json_object *member(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key) ?: pd_json_add_object(object, key);
}

void pd_suggestion_add_json(struct json_object *record, const struct pd_suggestion *suggestion)
{
	vec_each(item, &suggestion->additions.items) {
		struct json_object *place =
		        member(member(record, "suggestion"), pd_section_name(item->section));

		if (*item->guard)
			place = member(place, item->guard);
		if (*item->guard && *item->key)
			place = member(place, "only");
		pd_json_add_text(place, *item->key ? item->key : "reason", item->text);
	}
	if (suggestion->advice)
		pd_json_add_text(record, "advice", suggestion->advice);
}
