// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/report/limits.h"

#include "userspace/output/output.h"
#include "userspace/run/limits.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <inttypes.h>
#include <string.h>

static const struct {
	const char *file, *risk;
} limits[PD_LIMITS] = {
        [PD_LIMIT_CPU] = {"cpu.max", "keep every processor busy"},
        [PD_LIMIT_MEMORY] = {"memory.max", "exhaust the host's memory"},
        [PD_LIMIT_PROCESSES] = {"pids.max", "exhaust the host's process table"},
        [PD_LIMIT_IO] = {"io.max", "saturate a disk"},
        [PD_LIMIT_STORAGE] = {NULL, "fill a file system where it may write"},
        [PD_LIMIT_EGRESS] = {NULL, "send any amount where it may connect"},
        [PD_LIMIT_OUTPUT] = {NULL, "flood whatever takes its output"},
        [PD_LIMIT_TIME] = {NULL, "run for ever"},
};

/* The nearest cgroup that sets it. */
static char *cgroup_limit(const char *cgroup, const char *file)
{
	AUTO_FREE char *path = pd_strdup(cgroup);

	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
		AUTO_CLOSE int directory = pd_cgroup_open(path);
		AUTO_FREE char *value = NULL;

		if (!pd_file_read(directory, file, 1 << 16, &value) && *value &&
		    strncmp(value, "max", 3) != 0)
			return pd_format("%s %.*s in %s", file, (int)strcspn(value, "\n"), value, path);
	}
	return NULL;
}

/* NULL if there is none. */
static char *find_limit(const struct pd_assessed *subject, enum pd_limit limit)
{
	AUTO_FREE char *start = pd_format("run limit %s ", pd_limit_names[limit]);
	const char *written = pd_assessed_statement(subject, start);
	uint64_t fallback = pd_run_limit(&(struct pd_run_spec){0}, limit);

	if (subject->cgroup && limits[limit].file)
		return cgroup_limit(subject->cgroup, limits[limit].file);
	if (!subject->job || !(written || fallback))
		return NULL;
	if (written)
		return pd_format("%s %s", pd_limit_names[limit], written);
	if (limit == PD_LIMIT_PROCESSES)
		return pd_format("processes %" PRIu64 " by default", fallback);
	return pd_format("%s %" PRIu64 "M by default", pd_limit_names[limit], fallback >> 20);
}

void pd_report_limits(const struct pd_assessed *subject, struct pd_report *report)
{
	AUTO_STRINGS struct pd_strings set = {0}, missing = {0}, risks = {0};
	AUTO_FREE char *set_words = NULL, *missing_words = NULL, *risk_words = NULL;
	bool unknown = subject->model && !subject->job;

	for (enum pd_limit limit = 0; limit < PD_LIMITS; limit++) {
		char *found = find_limit(subject, limit);

		if (found) {
			vec_push(&set, found);
			continue;
		}
		vec_push(&risks, pd_strdup(limits[limit].risk));
		/* A service cannot be given the others. */
		if (subject->job || limits[limit].file)
			vec_push(&missing, pd_strdup(pd_limit_names[limit]));
	}
	set_words = pd_list_words(&set, PD_LIMITS);
	missing_words = pd_list_words(&missing, PD_LIMITS);
	risk_words = pd_list_words(&risks, PD_LIMITS);
	if (set.count)
		pd_report_row(report, PD_SECTION_BOUNDARIES, "resources", missing.count ? "partial" : "holds",
		              "cgroup controllers%s: %s", subject->job ? " and `paddock run`" : "",
		              set_words);
	else
		pd_report_row(
		        report, PD_SECTION_BOUNDARIES, "resources", unknown ? "unknown" : "open", "%s",
		        unknown ? "the file has no `run` block, so limits are up to the unit or the runtime"
		                : "no cgroup above the process sets a limit");
	if (risks.count)
		pd_report_row(report, PD_SECTION_LEAKS, "denial of service", "open", "%s it can %s",
		              unknown ? "unless its manager sets limits," : "with no limit,", risk_words);
	if (subject->job && pd_assessed_statement(subject, "run workdir write"))
		pd_report_row(
		        report, PD_SECTION_LEAKS, "working directory", "open",
		        "`storage` sizes only /tmp, so it can fill the working directory's file system");
	report->unlimited = missing.count;
	if (missing.count)
		pd_report_flag(report, "missing-limit", PD_MEDIUM, "%s no limit on %s.",
		               subject->model ? "The file sets" : "It has", missing_words);
}
