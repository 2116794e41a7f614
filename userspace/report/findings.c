// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/report/findings.h"

#include "policy-compiler/language/words.h"
#include "userspace/output/output.h"

#include <stdarg.h>
#include <string.h>

const char *const pd_gravity_names[PD_GRAVITIES] = {"low", "medium", "high"};

static const char *const nominal_kinds[] = {"not-enforced",  "runtime-sockets", "system-bus",
                                            "host-mounts",   "mounts",          "open-egress",
                                            "missing-limit", "start-up-files",  "leaving"};
/* Besides those and the routes'. */
static const char *const other_kinds[] = {"default-allow", "dns-egress", "writable-code"};

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		pd_fatal("out of memory");
	return text;
}

void pd_report_row(struct pd_report *report, enum pd_report_section section, const char *topic,
                   const char *state, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vec_push(&report->sections[section],
	         (struct pd_report_row){topic, state, format_list(format, arguments)});
	va_end(arguments);
}

void pd_report_flag(struct pd_report *report, const char *kind, enum pd_gravity gravity, const char *format,
                    ...)
{
	struct pd_report_finding finding = {
	        kind, gravity, pd_word_find(kind, nominal_kinds, ARRAY_SIZE(nominal_kinds)) >= 0, NULL};
	size_t place = report->findings.count;
	va_list arguments;

	va_start(arguments, format);
	finding.text = format_list(format, arguments);
	va_end(arguments);
	vec_push(&report->findings, finding);
	for (; place && report->findings.items[place - 1].gravity < gravity; place--)
		report->findings.items[place] = report->findings.items[place - 1];
	report->findings.items[place] = finding;
}

bool pd_report_is_nominal(const struct pd_report *report)
{
	vec_each(finding, &report->findings) {
		if (finding->nominal)
			return true;
	}
	return false;
}

bool pd_report_word_is_known(const char *word)
{
	for (const struct pd_route *route = pd_routes; route->kind; route++) {
		if (!strcasecmp(word, route->kind))
			return true;
	}
	return !strcasecmp(word, "any") || !strcasecmp(word, "nominal") ||
	       pd_word_find(word, pd_gravity_names, PD_GRAVITIES) >= 0 ||
	       pd_word_find(word, nominal_kinds, ARRAY_SIZE(nominal_kinds)) >= 0 ||
	       pd_word_find(word, other_kinds, ARRAY_SIZE(other_kinds)) >= 0;
}

bool pd_finding_matches(const struct pd_report_finding *finding, const char *word)
{
	int gravity = pd_word_find(word, pd_gravity_names, PD_GRAVITIES);

	if (gravity >= 0)
		return (int)finding->gravity >= gravity;
	return !strcasecmp(word, "any") || !strcasecmp(word, finding->kind) ||
	       (finding->nominal && !strcasecmp(word, "nominal"));
}
