/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports as text, Markdown and JSON. */
#ifndef PADDOCK_REPORT_RENDER_H
#define PADDOCK_REPORT_RENDER_H

#include "userspace/report/report.h"

void pd_reports_print_text(const struct pd_reports *reports);
void pd_reports_print_markdown(const struct pd_reports *reports);
void pd_reports_print_json(const struct pd_reports *reports);

#endif
