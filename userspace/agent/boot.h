/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a node puts in force after a reboot, before the kubelet starts and with no API server. Pods are held
 * until they have been judged afresh, since boundaries and labels may have changed meanwhile.
 */
#ifndef PADDOCK_AGENT_BOOT_H
#define PADDOCK_AGENT_BOOT_H

#include "userspace/agent/pods.h"
#include "userspace/agent/resources.h"

void pd_boot_save(const struct pd_resources *resources, const struct pd_pods *pods, const struct pd_api *api,
                  bool holds);
void pd_boot_read_endpoints(struct pd_api *api);
/* Returns NULL, or an error to be freed. */
char *pd_boot_restore(const struct pd_kubelet *kubelet);
/* The next agent then restores nothing. Explains its failures. */
int pd_boot_forget(void);

#endif
