/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names the unit or container behind a cgroup's path. Most of it is for people, but whether there is a
 * `container` decides if `except: {containers: all}` keeps an `annotation` selector from binding the cgroup.
 */
#ifndef PADDOCK_WORKLOAD_H
#define PADDOCK_WORKLOAD_H

#include "policy-compiler/language/engines.h"
#include "userspace/output/output.h"

/* Each is empty where it does not apply. */
struct pd_workload {
	char unit[256];
	const char *runtime;
	char container[PD_CONTAINER_ID_LENGTH + 1];
	char name[128];
	char namespace[64], pod[256];
};

#define PD_POD_UID_LENGTH 36

/* A static pod's is shorter, and does not count. */
bool pd_is_pod_uid(const char *text);
/* Finds the UID of the pod whose cgroup is the parent of this one. */
bool pd_pod_uid_of(const char *container, char uid[PD_POD_UID_LENGTH + 1]);

struct pd_workload pd_workload_of(const char *cgroup);
/* As `unit shop.service`, `podman 3f2a9c1b7d44 (web)`, or NULL if it is neither. To be freed. */
char *pd_workload_words(const struct pd_workload *workload);
/* Adds `unit`, or `runtime`, `container`, `container_name`, `namespace` and `pod`, as far as they are known.
 */
void pd_workload_add_json(struct json_object *object, const struct pd_workload *workload);

#endif
