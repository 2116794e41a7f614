/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks for damage in what paddock keeps in files. The quarantines have their own part of the survey. */
#ifndef PADDOCK_STATUS_STORED_H
#define PADDOCK_STATUS_STORED_H

#include "userspace/loader/membership.h"

/* Appends a problem for each container's record, seal and job's record that cannot be trusted. */
void pd_survey_stored(const struct pd_instances *instances, struct pd_strings *problems);

#endif
