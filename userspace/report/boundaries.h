/* SPDX-License-Identifier: GPL-2.0-only */
/* The first question: which boundaries hold, and by which mechanism. Resources are in limits.c. */
#ifndef PADDOCK_REPORT_BOUNDARIES_H
#define PADDOCK_REPORT_BOUNDARIES_H

#include "userspace/report/findings.h"

void pd_report_boundaries(const struct pd_assessed *subject, struct pd_report *report);

#endif
