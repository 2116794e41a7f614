/* SPDX-License-Identifier: GPL-2.0-only */
/* The resource boundary, and the ways to deny service that its gaps leave. */
#ifndef PADDOCK_REPORT_LIMITS_H
#define PADDOCK_REPORT_LIMITS_H

#include "userspace/report/findings.h"

void pd_report_limits(const struct pd_assessed *subject, struct pd_report *report);

#endif
