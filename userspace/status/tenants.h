/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds what is wrong with the things that instances share. */
#ifndef PADDOCK_STATUS_TENANTS_H
#define PADDOCK_STATUS_TENANTS_H

#include "userspace/loader/membership.h"

/* Appends problems and notes. It is called even if no policy is loaded: `live->image` is then NULL. */
void pd_survey_tenants(const struct pd_live *live, const struct pd_instances *instances,
                       struct pd_strings *problems, struct pd_strings *notes);

#endif
