/* SPDX-License-Identifier: GPL-2.0-only */
/* What a drill found. */
#ifndef PADDOCK_DRILL_RESULTS_H
#define PADDOCK_DRILL_RESULTS_H

#include "policy-compiler/base/memory.h"

enum pd_drill_outcome {
	PD_DRILL_HELD,
	PD_DRILL_HOLE,
	PD_DRILL_ACCEPTED, /* a hole that the caller knows of */
	PD_DRILL_UNTESTED, /* the control failed too, or the decoy could not be made */
	PD_DRILL_NOTE,
	PD_DRILL_OUTCOMES,
};

struct pd_drill_result {
	enum pd_drill_outcome outcome;
	const char *boundary; /* NULL for the host's enforcement and recovery */
	const char *kind;     /* usually a guard */
	const char *method;   /* `tried`, `tables`, `file` or `kernel` */
	char *text;
};

struct pd_drill_results {
	struct pd_drill_result *items;
	size_t count, capacity;
};

size_t pd_drill_count(const struct pd_drill_results *results, enum pd_drill_outcome outcome);
void pd_drill_print(const struct pd_drill_results *results);
void pd_drill_print_json(const struct pd_drill_results *results);
void pd_drill_results_free(struct pd_drill_results *results);

#endif
