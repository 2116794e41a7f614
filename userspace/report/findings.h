/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows and findings that a report is made of. */
#ifndef PADDOCK_REPORT_FINDINGS_H
#define PADDOCK_REPORT_FINDINGS_H

#include "userspace/report/routes.h"

enum pd_report_section {
	PD_SECTION_BOUNDARIES,
	PD_SECTION_SHARED,
	PD_SECTION_LEAKS,
	PD_SECTION_EXPOSURE,
	PD_SECTION_PROOF,
	PD_SECTIONS,
};

struct pd_report_row {
	const char *topic, *state;
	char *detail;
};

enum pd_gravity {
	PD_LOW,
	PD_MEDIUM,
	PD_HIGH,
	PD_GRAVITIES,
};

extern const char *const pd_gravity_names[PD_GRAVITIES];

struct pd_report_finding {
	const char *kind;
	enum pd_gravity gravity;
	bool nominal; /* with it, the boundary is one only in name */
	char *text;
};

/* All zeroes is empty. */
struct pd_report {
	char *name, *about;
	VEC(struct pd_report_row) threat, sections[PD_SECTIONS];
	VEC(struct pd_report_finding) findings; /* gravest first */
	struct pd_strings worst;                /* sentences */
	/* Gathered on the way, for the worst effect. */
	const struct pd_route *worst_route;
	bool egress, unlimited;
};

void pd_report_row(struct pd_report *report, enum pd_report_section section, const char *topic,
                   const char *state, const char *format, ...) PRINTF_LIKE(5);
void pd_report_flag(struct pd_report *report, const char *kind, enum pd_gravity gravity, const char *format,
                    ...) PRINTF_LIKE(4);

bool pd_report_is_nominal(const struct pd_report *report);

/* `word` is a kind of finding, a gravity (that or worse), `nominal` or `any`. */
bool pd_report_word_is_known(const char *word);
bool pd_finding_matches(const struct pd_report_finding *finding, const char *word);

#endif
