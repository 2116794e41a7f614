// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "policy-compiler/language/words.h"
#include "userspace/commands/policy_files.h"
#include "userspace/loader/former_mounts.h"
#include "userspace/loader/health.h"
#include "userspace/loader/membership.h"
#include "userspace/report/flows.h"
#include "userspace/report/render.h"
#include "userspace/report/report.h"
#include "userspace/run/record.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"
#include "userspace/system/process.h"

#define IN_AUDIT_MODE "the boundary is in audit mode"

enum format {
	TEXT,
	MARKDOWN,
	JSON,
	DOT,
	FORMATS,
};

struct report_request {
	enum format format;
	const char *only;
	struct pd_strings fail_on;
};

struct subjects {
	struct pd_assessed *items;
	size_t count, capacity;
};

static void subjects_free(struct subjects *subjects)
{
	vec_each(subject, subjects)
		pd_assessed_free(subject);
	vec_free(subjects);
}

static bool fails(const struct report_request *request, const struct pd_report *report)
{
	bool failed = false;

	vec_each(finding, &report->findings) {
		bool matches = false;

		vec_each(word, &request->fail_on)
			matches |= pd_finding_matches(finding, *word);
		if (matches)
			pd_print_error("%s: %s: %s", report->name, finding->kind, finding->text);
		failed |= matches;
	}
	return failed;
}

static enum pd_exit show(const struct report_request *request, const struct pd_assessed *subjects,
                         size_t count)
{
	CLEANUP(pd_reports_free) struct pd_reports reports = {0};
	bool failed = false;

	for (size_t i = 0; i < count; i++) {
		vec_push(&reports, (struct pd_report){0});
		pd_report_make(&subjects[i], &reports.items[i]);
	}
	if (request->format == TEXT)
		pd_reports_print_text(&reports);
	else if (request->format == MARKDOWN)
		pd_reports_print_markdown(&reports);
	else if (request->format == JSON)
		pd_reports_print_json(&reports);
	else
		pd_flows_print(subjects, count);
	vec_each(report, &reports)
		failed |= fails(request, report);
	return failed ? PD_EXIT_FINDING : PD_EXIT_DONE;
}

static enum pd_exit report_files(const struct report_request *request, struct pd_host *host,
                                 char *const *paths, size_t count)
{
	AUTO_POLICY struct pd_policy *policy = pd_policy_new(
	        host, &(struct pd_policy_options){.workdir = PD_ANY_WORKDIR, .without_annexes = true});
	CLEANUP(subjects_free) struct subjects subjects = {0};
	enum pd_exit status = pd_policy_examine(policy, paths, count, PD_ANY_WORKDIR);

	pd_diagnostics_print(&policy->diagnostics);
	if (status)
		return status;
	vec_each(boundary, &policy->boundaries) {
		struct pd_assessed subject;

		if (request->only && strcmp(request->only, (*boundary)->model.name) != 0)
			continue;
		pd_assessed_of_boundary(&subject, host, &(*boundary)->model, (*boundary)->block);
		subject.inert = (*boundary)->model.audit_mode ? pd_strdup(IN_AUDIT_MODE) : NULL;
		vec_push(&subjects, subject);
	}
	if (!subjects.count)
		return pd_exit_status(pd_refuse("no boundary %s%sis defined there", request->only ?: "",
		                                request->only ? " " : ""));
	return show(request, subjects.items, subjects.count);
}

/* Boundaries in audit mode count only when there is no other. */
static void add_stack(struct pd_assessed *subject, const struct pd_live *live, const struct pd_cgroup *cgroup)
{
	struct pd_membership membership = pd_cgroup_membership(live->image, cgroup);
	AUTO_STRINGS struct pd_strings problems = {0};
	bool enforced = false;

	for (unsigned i = 0; i < membership.count; i++)
		enforced |= !(membership.instance[i].block->flags & PD_BLOCK_AUDIT_MODE);
	for (unsigned i = 0; i < membership.count; i++) {
		if (!enforced || !(membership.instance[i].block->flags & PD_BLOCK_AUDIT_MODE))
			pd_assessed_add_loaded(subject, membership.instance[i].block);
	}
	if (!enforced)
		subject->inert =
		        pd_strdup(membership.count ? IN_AUDIT_MODE : "the process is under no boundary");
	else if (!pd_health_enforcing(live, &problems))
		subject->inert = pd_list_words(&problems, 3);
}

static enum pd_exit report_process(const struct report_request *request, struct pd_host *host, pid_t pid)
{
	CLEANUP(pd_mounts_free) struct pd_mounts former_mounts = {0};
	AUTO_ASSESSED struct pd_assessed subject = {.asker = {.host = host, .former_mounts = &former_mounts}};
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	AUTO_LIVE struct pd_live live = {0};
	int result = geteuid() ? pd_unable("only root can read the live tables")
	                       : pd_cgroup_of_process(pid, &cgroup);

	result = result ?: pd_process_as_asker(pid, &subject.asker);
	if (result || (result = pd_live_open(&live)))
		return pd_exit_status(result);
	pd_former_mounts_read(&former_mounts);
	subject.cgroup = cgroup.path;
	subject.container = subject.asker.own_root;
	subject.job = pd_run_owns(cgroup.path);
	add_stack(&subject, &live, &cgroup);
	return show(request, &subject, 1);
}

static void read_fail_on(const struct pd_call *call, const char *list, struct pd_strings *words)
{
	AUTO_FREE char *copy = pd_strdup(list);

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (!pd_report_word_is_known(word))
			pd_call_misused(
			        call,
			        "--fail-on takes nominal, any, a severity or a kind of finding, not `%s`",
			        word);
		vec_push(words, pd_strdup(word));
	}
}

enum pd_exit pd_command_report(struct pd_call *call)
{
	static const char *const formats[FORMATS] = {"text", "markdown", "json", "dot"};
	const char *format = NULL, *fail_on = NULL, *pid = NULL;
	AUTO_HOST struct pd_host *host = NULL;
	struct report_request request = {0};
	bool json = false;
	const struct pd_option options[] = {
	        {"pid", "assess this process, by the live tables", .value = &pid, .value_name = "PID"},
	        {"boundary", "assess only this boundary of the files", .value = &request.only,
	         .value_name = "NAME"},
	        {"format", "text, markdown, json, or dot for a Graphviz drawing of the flows",
	         .value = &format, .value_name = "FORMAT"},
	        PD_OPTION_JSON(&json),
	        {"fail-on",
	         "exit with 1 on these findings: nominal, any, high, medium, or kinds, with commas",
	         .value = &fail_on, .value_name = "LIST"},
	        {0},
	};
	int chosen;
	enum pd_exit status;

	pd_call_parse(call, options, 0, PD_ANY_NUMBER);
	if (!pid && !call->count)
		pd_call_misused(call, "report needs a FILE or --pid");
	chosen = pd_word_find(format ?: formats[json ? JSON : TEXT], formats, FORMATS);
	if (chosen < 0 || (json && chosen != JSON))
		pd_call_misused(call, "give one format: text, markdown, json or dot");
	request.format = chosen;
	if (pid && (request.format == DOT || request.only || call->count))
		pd_call_misused(call,
		                "--pid assesses the loaded boundaries over one process, so it takes no file, "
		                "--boundary or --format dot");
	if (fail_on)
		read_fail_on(call, fail_on, &request.fail_on);
	host = pd_host_new();
	status = pid ? report_process(&request, host, pd_call_pid(call, pid))
	             : report_files(&request, host, call->operands, call->count);
	pd_strings_free(&request.fail_on);
	return status;
}
