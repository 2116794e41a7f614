/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the OCI hook has learnt of each running container, so that a later policy can select it too. A record
 * is a file named by the cgroup's ID. Each function that can fail explains why: see output.h.
 */
#ifndef PADDOCK_CONTAINER_RECORDS_H
#define PADDOCK_CONTAINER_RECORDS_H

#include "userspace/loader/membership.h"
#include "userspace/output/output.h"

#define PD_MAX_CONTAINER_STATE (4U << 20)

/*
 * Gives the directory's descriptor, which holds a lock. A change keeps it from reading the records until it
 * has published, and the hook reads the policy only after writing, so one of the two always sees the other's
 * work.
 */
int pd_container_records_lock(void);
/* Appends the cgroups' IDs as names, and deletes the records of cgroups that have gone. */
int pd_container_records_list(int records, struct pd_strings *names);

/* Leaves `cgroup` empty if that has gone. `annotations` is to be released. */
int pd_container_record_read(int records, const char *name, struct pd_cgroup *cgroup,
                             struct json_object **annotations);
/* Takes the lock, and drops it again. */
int pd_container_record_write(const struct pd_cgroup *cgroup, struct json_object *annotations);

/* Warns of running containers that have no record. */
void pd_container_records_warn_of_missing(int records);

#endif
