// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/prometheus.h"

#include "userspace/output/block_text.h"

#include <stdio.h>

#define COUNTER(field) offsetof(struct pd_counters, field)

static const struct {
	const char *name, *help;
	size_t offset;
} counters[] = {
        {"denied_total", "Checks that were denied.", COUNTER(denied)},
        {"would_deny_total", "Checks that audit mode let through.", COUNTER(would_deny)},
        {"audited_total", "Allowed checks that an audit rule matched.", COUNTER(audited)},
        {"quiet_total", "Denials with no record, as a quiet rule or the kernel asked.", COUNTER(quiet)},
        {"log_dropped_total", "Events that got no record.", COUNTER(dropped)},
        {"log_overwritten_total", "Records that later ones replaced.", COUNTER(overwritten)},
};

static void describe(const char *name, const char *type, const char *help)
{
	printf("# HELP paddock_%s %s\n# TYPE paddock_%s %s\n", name, help, name, type);
}

void pd_prometheus_print(const char *name, const char *type, const char *help, uint64_t value)
{
	describe(name, type, help);
	printf("paddock_%s %ju\n", name, (uintmax_t)value);
}

static void print_gauge(const char *name, const char *help, size_t value)
{
	pd_prometheus_print(name, "gauge", help, value);
}

void pd_survey_print_prometheus(const struct pd_survey *survey)
{
	print_gauge("enforcing", "1 if every hook is attached and a test access was denied.",
	            survey->enforcing);
	print_gauge("problems", "Findings for which status exits with 1.", survey->problems.count);
	print_gauge("unmatched", "Rules and selectors that cannot match.", survey->unmatched.count);
	print_gauge("hooks", "Attached programs.", survey->hooks.attached);
	print_gauge("table_bytes", "Size of the tables in force.", survey->live.mapped);
	print_gauge("pass_holders", "Processes that hold an entry pass.", survey->holders.count);
	describe("failed_open_total", "counter", "Checks that were allowed without a verdict.");
	printf("paddock_failed_open_total{cause=\"unreadable_index\"} %ju\n",
	       (uintmax_t)survey->live.failed_open.unreadable_index);
	printf("paddock_failed_open_total{cause=\"unreadable_selectors\"} %ju\n",
	       (uintmax_t)survey->live.failed_open.unreadable_selectors);
	describe("instances", "gauge", "Cgroups that the boundary confines.");
	vec_each(boundary, &survey->boundaries)
		printf("paddock_instances{boundary=\"%s\",mode=\"%s\"} %zu\n", pd_block_name(boundary->block),
		       pd_block_mode(boundary->block), boundary->instances.count);
	describe("drift", "gauge", "Things looked up at apply that have changed since.");
	vec_each(boundary, &survey->boundaries)
		printf("paddock_drift{boundary=\"%s\"} %zu\n", pd_block_name(boundary->block),
		       boundary->drift.count);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		describe(counters[i].name, "counter", counters[i].help);
		vec_each(boundary, &survey->boundaries)
			printf("paddock_%s{boundary=\"%s\"} %llu\n", counters[i].name,
			       pd_block_name(boundary->block),
			       *(const __u64 *)((const char *)&boundary->counters + counters[i].offset));
	}
}
