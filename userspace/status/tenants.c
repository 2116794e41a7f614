// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/tenants.h"

#include "userspace/status/shares.h"
#include "userspace/status/stored.h"

void pd_survey_tenants(const struct pd_live *live, const struct pd_instances *instances,
                       struct pd_strings *problems, struct pd_strings *notes)
{
	/* With no policy in sight, opening it has already looked for these. */
	char *hidden = live->image ? pd_live_out_of_reach() : NULL;

	if (hidden)
		vec_push(problems, hidden);
	vec_each(note, &instances->notes)
		vec_push(notes, pd_strdup(*note));
	pd_survey_shares(problems, notes);
	pd_survey_stored(instances, problems);
}
