/* SPDX-License-Identifier: GPL-2.0-only */
/* A survey for people, and as JSON. */
#ifndef PADDOCK_STATUS_PRINT_H
#define PADDOCK_STATUS_PRINT_H

#include "userspace/status/survey.h"

void pd_survey_print(const struct pd_survey *survey);
void pd_survey_print_json(const struct pd_survey *survey);

#endif
