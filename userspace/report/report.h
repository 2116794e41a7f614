/* SPDX-License-Identifier: GPL-2.0-only */
/* An assessment: five questions answered in rows, the findings among them, and the worst effect. */
#ifndef PADDOCK_REPORT_H
#define PADDOCK_REPORT_H

#include "userspace/report/findings.h"

struct pd_reports {
	struct pd_report *items;
	size_t count, capacity;
};

void pd_report_make(const struct pd_assessed *subject, struct pd_report *report);
void pd_reports_free(struct pd_reports *reports);

#endif
