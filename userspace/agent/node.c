// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/roles.h"

#include "userspace/agent/boot.h"
#include "userspace/agent/endpoints.h"
#include "userspace/agent/metrics.h"
#include "userspace/agent/node_report.h"
#include "userspace/agent/pod_names.h"
#include "userspace/agent/settings.h"
#include "userspace/system/clock.h"
#include "userspace/system/files.h"

#include <malloc.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#define AUTHORITY PD_AGENT_STORE "/ca.crt"
#define READY PD_AGENT_PUBLIC "/ready"
#define LARGEST_AUTHORITY (1U << 20)

#define BUSY_WAIT_MS 50
#define IDLE_WAIT_MS 1000
#define INSPECTION_MS 1000
#define ENDED_PODS_MS 10000
#define SURVEY_MS 30000
#define UNSOUND_SURVEY_MS 5000
#define TIDYING_MS 60000
/* A watch that only starts again is no reason to be unready. */
#define OUT_OF_STEP_MS 30000

struct node {
	struct pd_api api;
	struct pd_enforcer enforcer;
	struct pd_node_report report;
	struct pd_denials denials;
	struct pd_endpoints endpoints;
	struct pd_metrics metrics;
	char *installers_authority;
	int64_t inspected, retried, dropped_ended, surveyed, tidied, in_step;
};

static bool has_passed(int64_t *since, int64_t interval)
{
	int64_t now = pd_now_ms();

	if (*since && now < *since + interval)
		return false;
	*since = now;
	return true;
}

/* Only the pod that installed us is trusted to say who the server is. The kubelet keeps its copy current. */
static void follow_authority(const struct node *node)
{
	AUTO_FREE char *certificates = NULL;

	if (!pd_file_read(AT_FDCWD, node->installers_authority, LARGEST_AUTHORITY, &certificates) &&
	    *certificates)
		pd_file_replace(AUTHORITY, certificates, 0600);
}

static bool has_pod(const void *pods, const char *uid)
{
	return pd_pods_find(pods, uid);
}

static void show_readiness(const struct node *node)
{
	bool ready = node->in_step && pd_now_ms() < node->in_step + OUT_OF_STEP_MS &&
	             node->enforcer.publications && !node->enforcer.trouble && node->metrics.enforcing;

	if (ready)
		pd_file_replace(READY, "ready\n", 0644);
	else
		unlink(READY);
}

static void do_what_is_due(struct node *node)
{
	struct pd_enforcer *enforcer = &node->enforcer;

	if (has_passed(&node->inspected, INSPECTION_MS)) {
		if (!enforcer->trouble || has_passed(&node->retried, UNSOUND_SURVEY_MS))
			pd_enforcer_inspect(enforcer);
		if (enforcer->pods.watch.has_listed)
			pd_denials_read(&node->denials, &enforcer->pods);
		show_readiness(node);
	}
	if (has_passed(&node->dropped_ended, ENDED_PODS_MS))
		pd_pods_drop_ended(&enforcer->pods);
	if (has_passed(&node->surveyed, node->metrics.enforcing ? SURVEY_MS : UNSOUND_SURVEY_MS))
		pd_metrics_start(&node->metrics);
	if (has_passed(&node->tidied, TIDYING_MS)) {
		follow_authority(node);
		pd_enforcer_tidy(enforcer);
		if (enforcer->pods.watch.has_listed)
			pd_pod_names_sweep(has_pod, &enforcer->pods);
		malloc_trim(0);
	}
}

static void advance(struct node *node)
{
	struct pd_enforcer *enforcer = &node->enforcer;
	bool busy = enforcer->is_behind || !pd_enforcer_is_in_step(enforcer);
	int compilers[PD_COMPILERS];

	pd_api_wait(&node->api, busy ? BUSY_WAIT_MS : IDLE_WAIT_MS, compilers,
	            pd_resources_compilers(&enforcer->resources, compilers));
	pd_metrics_advance(&node->metrics);
	do_what_is_due(node);
	pd_enforcer_advance(&node->api, enforcer);
	if (!pd_enforcer_is_in_step(enforcer))
		return;
	node->in_step = pd_now_ms();
	pd_node_report_advance(&node->api, &node->report, enforcer);
	pd_denials_advance(&node->api, &node->denials);
	if (pd_endpoints_advance(&node->api, &node->endpoints))
		enforcer->pods.changed = true;
}

/* The volume's path is KUBELET/pods/UID/volumes/kubernetes.io~projected/NAME. */
static int find_credentials(struct node *node)
{
	const char *volume = pd_setting("PADDOCK_VOLUME"),
	           *below = strstr(volume, "/volumes/kubernetes.io~projected/");
	const char *uid = below ? memrchr(volume, '/', below - volume) : NULL;

	if (!uid)
		return pd_refuse("%s is not a pod's projected volume", volume);
	node->installers_authority = pd_format("%s/ca.crt", volume);
	node->api = (struct pd_api){pd_setting_server(), AUTHORITY,
	                            pd_format("%.*s/*%s/token", (int)(uid - volume), volume, below),
	                            .token = pd_format("%s/token", volume)};
	pd_boot_read_endpoints(&node->api);
	return 0;
}

int pd_agent_serve_node(void)
{
	static struct node node;
	const char *name = pd_setting("PADDOCK_NODE"), *namespace = pd_setting("PADDOCK_NAMESPACE");
	int result = find_credentials(&node);

	if (result)
		return result;
	if (!pd_kubelet_from_container(pd_setting("PADDOCK_CGROUP"), &node.enforcer.pods.kubelet)) {
		pd_print_error("the container %s is not in its pod's cgroup, so no pod could be selected",
		               pd_setting("PADDOCK_CGROUP"));
		pd_print_hint("set the runtime to the same cgroup driver as the kubelet");
		return -EOPNOTSUPP;
	}
	mkdir(PD_LAST_GOOD_TEXTS, 0700);
	mkdir(PD_STATE_DIRECTORY, 0755);
	mkdir(PD_AGENT_STATE, 0755);
	mkdir(PD_AGENT_PUBLIC, 0755);
	mkdir(PD_POD_NAMES, 0700);
	node.enforcer.pods.spared_namespace = namespace;
	pd_pods_init(&node.enforcer.pods, name);
	pd_resources_init(&node.enforcer.resources);
	node.report = (struct pd_node_report){.node = name, .namespace = namespace};
	node.denials.node = name;
	node.metrics = (struct pd_metrics){&node.api, &node.enforcer, .denials = &node.denials};
	/* The kubelet starts after this. */
	pd_enforcer_inspect(&node.enforcer);
	if (node.enforcer.trouble)
		return -EOPNOTSUPP;
	sd_notify(true, "READY=1");
	for (;;)
		advance(&node);
}
