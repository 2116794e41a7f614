/* SPDX-License-Identifier: GPL-2.0-only */
/* Leaves the names of each pod and its containers where `paddock log` finds them: see system/workload.c. */
#ifndef PADDOCK_AGENT_POD_NAMES_H
#define PADDOCK_AGENT_POD_NAMES_H

#include "userspace/output/output.h"

void pd_pod_names_write(const char *uid, struct json_object *pod);
/* Deletes them for each pod that no record of the log is about, unless `is_present` says so of its UID. */
void pd_pod_names_sweep(bool (*is_present)(const void *context, const char *uid), const void *context);

#endif
