/* SPDX-License-Identifier: GPL-2.0-only */
/* The third question: which permitted routes can still carry data out. */
#ifndef PADDOCK_REPORT_LEAKS_H
#define PADDOCK_REPORT_LEAKS_H

#include "userspace/report/findings.h"

void pd_report_leaks(const struct pd_assessed *subject, struct pd_report *report);

#endif
