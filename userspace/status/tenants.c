// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/tenants.h"

void pd_survey_tenants(const struct pd_live *live, const struct pd_instances *instances,
                       struct pd_strings *problems)
{
	if (live->image && instances->count > PD_MAX_ACCOUNTS)
		vec_push(problems,
		         pd_format("there are %zu instances, and only %d can have records in the log",
		                   instances->count, PD_MAX_ACCOUNTS));
}
