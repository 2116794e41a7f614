/* SPDX-License-Identifier: GPL-2.0-only */
/* A survey in Prometheus's text format. Labels hold only names that need no escaping. */
#ifndef PADDOCK_STATUS_PROMETHEUS_H
#define PADDOCK_STATUS_PROMETHEUS_H

#include "userspace/status/survey.h"

/* One metric with no labels. Its name gets paddock's prefix. */
void pd_prometheus_print(const char *name, const char *type, const char *help, uint64_t value);
void pd_survey_print_prometheus(const struct pd_survey *survey);

#endif
