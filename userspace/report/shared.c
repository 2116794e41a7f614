// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/report/shared.h"

#include "userspace/output/block_text.h"
#include "userspace/system/files.h"
#include "userspace/system/workload.h"

#include <string.h>
#include <sys/utsname.h>

#ifdef __x86_64__

#include <cpuid.h>

#define CPUID_HYPERVISOR (1U << 31)

static void add_hypervisor(const char *where, struct pd_report *report)
{
	AUTO_FREE char *vendor = pd_file_first_line("/sys/class/dmi/id/sys_vendor");
	unsigned a, b, features = 0, d;

	if (__get_cpuid(1, &a, &b, &features, &d) && features & CPUID_HYPERVISOR)
		pd_report_row(
		        report, PD_SECTION_SHARED, "hypervisor", "shared",
		        "%s is a virtual machine (%s); the hypervisor parts it from other machines, not "
		        "the workloads in it from each other",
		        where, vendor ?: "vendor unknown");
	else
		pd_report_row(report, PD_SECTION_SHARED, "hypervisor", "none", "%s shows no hypervisor",
		              where);
}

#else

static void add_hypervisor(const char *where, struct pd_report *report)
{
	pd_report_row(report, PD_SECTION_SHARED, "hypervisor", "unknown",
	              "the processor of %s does not say whether it is a virtual machine", where);
}

#endif

static void add_runtime(const struct pd_assessed *subject, struct pd_report *report)
{
	AUTO_STRINGS struct pd_strings selectors = {0};
	AUTO_FREE char *words = NULL;

	if (subject->job) {
		words = pd_strdup("`paddock run`");
	} else if (subject->cgroup) {
		struct pd_workload workload = pd_workload_of(subject->cgroup);
		AUTO_FREE char *name = pd_workload_words(&workload);

		words = pd_format("the manager of %s", name ?: subject->cgroup);
	} else {
		AUTO_FREE char *list = NULL;

		pd_block_selectors(subject->blocks.items[0], &selectors);
		list = pd_list_words(&selectors, 4);
		words = pd_format("the manager of %s", selectors.count ? list : "the cgroups bound to it");
	}
	pd_report_row(report, PD_SECTION_SHARED, "runtime", "shared",
	              "%s starts it from outside the boundary, and is trusted", words);
}

void pd_report_shared(const struct pd_assessed *subject, struct pd_report *report)
{
	const char *where = subject->model ? "the machine that made this report" : "the host";
	AUTO_FREE char *threads = pd_file_first_line("/sys/devices/system/cpu/smt/active");
	struct utsname system = {0};

	uname(&system);
	pd_report_row(
	        report, PD_SECTION_SHARED, "kernel", "shared",
	        "one kernel serves the host and every boundary, and enforces the rules; %s runs Linux %s",
	        where, system.release);
	add_hypervisor(where, report);
	add_runtime(subject, report);
	pd_report_row(
	        report, PD_SECTION_SHARED, "hardware", "shared",
	        "processors, caches, memory, disks and network cards, so side channels remain; %s has %ld "
	        "processors%s",
	        where, sysconf(_SC_NPROCESSORS_ONLN),
	        threads && !strcmp(threads, "1") ? ", with several threads on a core" : "");
	pd_report_row(report, PD_SECTION_SHARED, "management", "shared",
	              "root outside every boundary can change or lift the policy, as can whoever controls "
	              "that root or the boundary's file");
}
