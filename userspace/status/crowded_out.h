/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the boundaries in audit mode that got no place in a full stack, and so log nothing there. */
#ifndef PADDOCK_STATUS_CROWDED_OUT_H
#define PADDOCK_STATUS_CROWDED_OUT_H

#include "userspace/status/unmatched.h"

/* Appends one entry for each, with the first such cgroup, since a tenant can make any number. */
int pd_survey_crowded_out(const struct pd_image *image, struct pd_unmatched_list *unmatched);

#endif
