/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the kubelet puts pods' cgroups. */
#ifndef PADDOCK_AGENT_KUBELET_H
#define PADDOCK_AGENT_KUBELET_H

#include "policy-compiler/language/pod_selector.h"

/* What its `cgroupRoot` comes to under each driver, as `/a/kubepods` and `/a.slice/a-kubepods.slice`. */
struct pd_kubelet {
	char *pods[PD_CGROUP_DRIVERS];
};

/* Works that out from the cgroup of any pod's container. Returns false if it is none that we could select. */
bool pd_kubelet_from_container(const char *cgroup, struct pd_kubelet *kubelet);
/* `quality` is the pod's class of service, as the API spells it. To be freed. */
char *pd_kubelet_pod_cgroup(const struct pd_kubelet *kubelet, enum pd_cgroup_driver driver,
                            const char *quality, const char *uid);
/* Appends globs for the cgroups of all pods but the static ones. */
void pd_kubelet_pod_globs(const struct pd_kubelet *kubelet, struct pd_strings *globs);

#endif
