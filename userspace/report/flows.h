/* SPDX-License-Identifier: GPL-2.0-only */
/* The flows that the tables of both ends permit, drawn for Graphviz. */
#ifndef PADDOCK_REPORT_FLOWS_H
#define PADDOCK_REPORT_FLOWS_H

#include "userspace/report/subject.h"

/* Each subject is one boundary of a file. */
void pd_flows_print(const struct pd_assessed *subjects, size_t count);

#endif
