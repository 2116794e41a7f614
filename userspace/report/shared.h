/* SPDX-License-Identifier: GPL-2.0-only */
/* The second question: what the workload shares with others, whatever the rules say. */
#ifndef PADDOCK_REPORT_SHARED_H
#define PADDOCK_REPORT_SHARED_H

#include "userspace/report/findings.h"

void pd_report_shared(const struct pd_assessed *subject, struct pd_report *report);

#endif
