/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fourth question: host mounts, runtime sockets, debug paths, devices, capabilities and cloud identity.
 */
#ifndef PADDOCK_REPORT_EXPOSURE_H
#define PADDOCK_REPORT_EXPOSURE_H

#include "userspace/report/findings.h"

void pd_report_exposure(const struct pd_assessed *subject, struct pd_report *report);

#endif
