// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/kubelet.h"

#include "userspace/system/workload.h"

#include <string.h>

#define PODS "kubepods"
#define SLICE ".slice"

/* A guaranteed pod's cgroup lies directly in that of all pods. */
static const struct {
	const char *quality, *cgroup;
} classes[] = {{"Guaranteed", NULL}, {"Burstable", "burstable"}, {"BestEffort", "besteffort"}};

static void swap(char *text, char from, char to)
{
	while ((text = strchr(text, from)))
		*text++ = to;
}

/* A slice's name repeats those above it, with dashes between them. So a dash within one becomes `_`. */
static char *child_of(enum pd_cgroup_driver driver, const char *parent, const char *name)
{
	const char *slice = strrchr(parent, '/');
	AUTO_FREE char *escaped = pd_strdup(name);

	if (driver == PD_CGROUPFS_DRIVER)
		return pd_format("%s/%s", parent, name);
	swap(escaped, '-', '_');
	if (!slice)
		return pd_format("/%s" SLICE, escaped);
	return pd_format("%s%.*s-%s" SLICE, parent, (int)(strlen(slice) - strlen(SLICE)), slice, escaped);
}

/* The kubelet's own name for one level. To be freed. */
static char *plain_name(const char *level)
{
	const char *suffix = strstr(level, SLICE), *dash = strrchr(level, '-');
	char *name;

	if (!suffix || (dash && dash > suffix))
		return pd_strdup(level);
	level = dash ? dash + 1 : level;
	name = pd_strndup(level, suffix - level);
	swap(name, '_', '-');
	return name;
}

static bool explains(const struct pd_kubelet *kubelet, const char *container)
{
	char uid[PD_POD_UID_LENGTH + 1];

	if (!pd_pod_uid_of(container, uid))
		return false;
	for (int driver = 0; driver < PD_CGROUP_DRIVERS; driver++) {
		for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
			AUTO_FREE char *pod = pd_kubelet_pod_cgroup(kubelet, driver, classes[i].quality, uid);

			if (!strncmp(container, pod, strlen(pod)) &&
			    container + strlen(pod) == strrchr(container, '/'))
				return true;
		}
	}
	return false;
}

bool pd_kubelet_from_container(const char *cgroup, struct pd_kubelet *kubelet)
{
	AUTO_FREE char *levels = pd_strdup(cgroup);
	char *rest = levels + (*levels == '/');

	for (int driver = 0; driver < PD_CGROUP_DRIVERS; driver++)
		kubelet->pods[driver] = pd_strdup("");
	for (const char *level; (level = strsep(&rest, "/"));) {
		AUTO_FREE char *name = plain_name(level);

		/* The paths serve as globs too. */
		if (name[strspn(name, PD_LABEL_CHARACTERS)])
			return false;
		for (int driver = 0; driver < PD_CGROUP_DRIVERS; driver++) {
			AUTO_FREE char *parent = kubelet->pods[driver];

			kubelet->pods[driver] = child_of(driver, parent, name);
		}
		if (!strcmp(name, PODS))
			return explains(kubelet, cgroup);
	}
	return false;
}

char *pd_kubelet_pod_cgroup(const struct pd_kubelet *kubelet, enum pd_cgroup_driver driver,
                            const char *quality, const char *uid)
{
	AUTO_FREE char *name = pd_format("pod%s", uid), *class = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(classes) && !class; i++)
		if (classes[i].cgroup && !strcmp(classes[i].quality, quality))
			class = child_of(driver, kubelet->pods[driver], classes[i].cgroup);
	return child_of(driver, class ?: kubelet->pods[driver], name);
}

void pd_kubelet_pod_globs(const struct pd_kubelet *kubelet, struct pd_strings *globs)
{
	for (int driver = 0; driver < PD_CGROUP_DRIVERS; driver++)
		for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
			vec_push(globs, pd_kubelet_pod_cgroup(kubelet, driver, classes[i].quality, "*-*"));
	/* A runtime that is not set to the kubelet's driver puts containers here, where no selector finds
	 * them. */
	vec_push(globs, pd_strdup("/system.slice/{,*/}*" PODS "*-pod*_*" SLICE ":*"));
}
