/* SPDX-License-Identifier: GPL-2.0-only */
/* What a drill found. */
#ifndef PADDOCK_DRILL_RESULTS_H
#define PADDOCK_DRILL_RESULTS_H

#include "userspace/drill/drill.h"

size_t pd_drill_count(const struct pd_drill_results *results, enum pd_drill_outcome outcome);
void pd_drill_print(const struct pd_drill_results *results);
void pd_drill_print_json(const struct pd_drill_results *results);
void pd_drill_results_free(struct pd_drill_results *results);

#endif
