// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/metrics.h"

#include "userspace/status/prometheus.h"
#include "userspace/system/files.h"

#include <sys/resource.h>

#define NICENESS 10

/* The survey's exit status. */
enum finding {
	SOUND,
	DRIFTED,
	NOT_ENFORCING,
};

static void print_own(const struct pd_metrics *metrics)
{
	const struct pd_enforcer *enforcer = metrics->enforcer;
	size_t judged = 0, failed = 0;

	vec_each(pod, &enforcer->pods.list)
		judged += (*pod)->is_judged;
	vec_each(resource, &enforcer->resources.list)
		failed += (*resource)->is_wanted && (*resource)->error;
	pd_prometheus_print("agent_in_step", "gauge", "1 if the agent has caught up with the API server.",
	                    pd_enforcer_is_in_step(enforcer));
	pd_prometheus_print("agent_holding", "gauge",
	                    "1 if a pod cannot start until the agent has judged it.", enforcer->holds);
	pd_prometheus_print("agent_pods_judged", "gauge", "Pods whose boundaries are in force.", judged);
	pd_prometheus_print("agent_pods_waiting", "gauge", "Pods that the agent knows, and has not judged.",
	                    enforcer->pods.list.count - judged);
	pd_prometheus_print("agent_boundaries_failed", "gauge",
	                    "Resources that this node needs and that have an error.", failed);
	pd_prometheus_print("agent_api_failures_total", "counter",
	                    "Requests after which the agent backed off.", metrics->api->failures);
	pd_prometheus_print("agent_events_total", "counter", "Events that were written.",
	                    metrics->denials->sent);
	pd_prometheus_print("agent_events_dropped_total", "counter",
	                    "Records of pods' denials that got no Event.", metrics->denials->dropped);
}

static int survey_node(const void *metrics)
{
	AUTO_SURVEY struct pd_survey survey = {0};

	setpriority(PRIO_PROCESS, 0, NICENESS);
	print_own(metrics);
	if (pd_survey_take(&survey))
		return NOT_ENFORCING;
	pd_survey_print_prometheus(&survey);
	if (!survey.enforcing)
		return NOT_ENFORCING;
	vec_each(boundary, &survey.boundaries)
		if (boundary->drift.count && pd_is_resources_boundary(pd_block_name(boundary->block)))
			return DRIFTED;
	return SOUND;
}

void pd_metrics_start(struct pd_metrics *metrics)
{
	if (!metrics->survey.pid)
		pd_child_start(&metrics->survey, survey_node, metrics);
}

void pd_metrics_advance(struct pd_metrics *metrics)
{
	AUTO_CHILD_RESULT struct pd_child_result result = {0};

	if (!pd_child_has_ended(&metrics->survey))
		return;
	pd_child_finish(&metrics->survey, &result);
	metrics->enforcing = result.status == SOUND || result.status == DRIFTED;
	if (result.status != SOUND && !metrics->enforcer->is_behind)
		pd_enforcer_refresh(metrics->enforcer);
	pd_file_replace(PD_AGENT_PUBLIC "/metrics.txt", result.output.items ?: "", 0644);
}
