// SPDX-License-Identifier: GPL-2.0-only
/* Puts a report together, and draws its conclusions. */
#include "userspace/report/report.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/words.h"
#include "userspace/output/output.h"
#include "userspace/recovery/seal.h"
#include "userspace/report/boundaries.h"
#include "userspace/report/exposure.h"
#include "userspace/report/leaks.h"
#include "userspace/report/limits.h"
#include "userspace/report/shared.h"
#include "userspace/system/files.h"

#include <string.h>

static void add_head(const struct pd_assessed *subject, struct pd_report *report)
{
	AUTO_STRINGS struct pd_strings names = {0};

	vec_each(block, &subject->blocks)
		vec_push(&names, pd_strdup(pd_block_name(*block)));
	report->name = names.count ? pd_list_words(&names, PD_MAX_STACKED) : pd_strdup("no boundary");
	if (!subject->model) {
		report->about = pd_format("Process %u in %s, by the live tables.", subject->asker.pid,
		                          subject->cgroup);
		return;
	}
	report->about = pd_format("%s, as it would be enforced%s. Use --pid for a live workload.",
	                          subject->model->at.source->name, subject->job ? " by `paddock run`" : "");
	vec_each(threat, &subject->model->spec->threat) {
		vec_each(line, &threat->lines)
			vec_push(&report->threat,
			         (struct pd_report_row){threat->topic, "", pd_strdup(*line)});
	}
}

static void add_seal(struct pd_report *report, const char *name)
{
	AUTO_RECORD struct pd_record seal = {0};
	int result = pd_record_read(PD_SEAL_KIND, name, &seal);

	if (result == -ENOENT)
		pd_report_row(
		        report, PD_SECTION_PROOF, "seal", "none",
		        "without `paddock seal %s`, recovery cannot tell whether its files were changed",
		        name);
	else if (result)
		pd_report_row(report, PD_SECTION_PROOF, "seal", "unusable", "%s", seal.fault);
	else
		pd_report_row(report, PD_SECTION_PROOF, "seal", "stored",
		              "made at %s; `paddock seal --check %s` compares the files",
		              pd_record_get(&seal, "time") ?: "an unknown time", name);
}

static void add_proof(const struct pd_assessed *subject, struct pd_report *report)
{
	size_t expectations = subject->model ? subject->model->spec->expectations.count : 0;

	if (subject->model)
		pd_report_row(report, PD_SECTION_PROOF, "expectations", expectations ? "met" : "none",
		              "%zu under `expect`, which `check` and `apply` ask the tables", expectations);
	else
		pd_report_row(
		        report, PD_SECTION_PROOF, "enforcement", subject->inert ? "failed" : "proven", "%s",
		        subject->inert ?: "every hook is attached, and a test access was denied just now");
	vec_each(block, &subject->blocks) {
		const char *file = pd_block_note(*block, PD_NOTE_FILE, NULL);

		if ((*block)->flags & PD_BLOCK_QUARANTINE) {
			pd_report_row(report, PD_SECTION_PROOF, "quarantine", "in force",
			              "it is denied everything until `paddock recover`");
			continue;
		}
		pd_report_row(
		        report, PD_SECTION_PROOF, "drill", "not run",
		        "`paddock drill %s` tries escapes from a real instance, then a quarantine and a "
		        "recovery; this report runs neither",
		        file ?: "FILE");
		if (!subject->model && !subject->job)
			add_seal(report, pd_block_name(*block));
	}
}

static void add_worst(const struct pd_assessed *subject, struct pd_report *report)
{
	static const char *const effects[] = {
	        [PD_HARM_NEIGHBOURS] = "disturb the rest of the host",
	        [PD_HARM_SECRETS] = "learn the secrets of the host and of other tenants",
	        [PD_HARM_CLOUD] = "act with the machine's cloud identity",
	        [PD_HARM_HOST] = "take over the host",
	};
	const struct pd_route *route = report->worst_route;
	struct pd_strings *worst = &report->worst;

	if (subject->inert)
		vec_push(worst, pd_format("Nothing confines it, since %s: it can do all that its user can.",
		                          subject->inert));
	else if (route)
		vec_push(worst, pd_format("With no bug at all, the rules let it %s, since it may %s.",
		                          effects[route->harm], route->gives));
	else
		vec_push(worst, pd_strdup("The rules close every route to the host that was asked about."));
	if (!subject->inert)
		vec_push(
		        worst,
		        pd_format(
		                "It can disclose whatever it may read %s, and destroy whatever it may write.",
		                report->egress ? "to any address" : "through the routes listed above"));
	if (report->unlimited)
		vec_push(worst, pd_strdup("It can starve its neighbours of what has no limit."));
	vec_push(worst,
	         pd_strdup("An escape through a kernel bug gives root on the host: the data and "
	                   "credentials of every tenant, and control of paddock. Only a separate machine, "
	                   "real or virtual, limits that."));
}

void pd_report_make(const struct pd_assessed *subject, struct pd_report *report)
{
	add_head(subject, report);
	if (subject->inert)
		pd_report_flag(report, "not-enforced", PD_HIGH, "Nothing is denied, since %s.",
		               subject->inert);
	pd_report_boundaries(subject, report);
	pd_report_shared(subject, report);
	pd_report_leaks(subject, report);
	pd_report_limits(subject, report);
	pd_report_exposure(subject, report);
	add_proof(subject, report);
	add_worst(subject, report);
}

static void report_free(struct pd_report *report)
{
	vec_each(row, &report->threat)
		free(row->detail);
	vec_free(&report->threat);
	for (int section = 0; section < PD_SECTIONS; section++) {
		vec_each(row, &report->sections[section])
			free(row->detail);
		vec_free(&report->sections[section]);
	}
	vec_each(finding, &report->findings)
		free(finding->text);
	vec_free(&report->findings);
	pd_strings_free(&report->worst);
	free(report->name);
	free(report->about);
}

void pd_reports_free(struct pd_reports *reports)
{
	vec_each(report, reports)
		report_free(report);
	vec_free(reports);
}
