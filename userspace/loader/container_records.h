/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the OCI hook has learnt of each running container, so that a later policy can select it too. A record
 * is a file named by the cgroup's ID. Each function that can fail explains why: see output.h.
 */
#ifndef PADDOCK_CONTAINER_RECORDS_H
#define PADDOCK_CONTAINER_RECORDS_H

#include "userspace/loader/cgroup_tree.h"
#include "userspace/output/output.h"

#define PD_MAX_CONTAINER_STATE (4U << 20)

struct pd_container_record {
	struct pd_cgroup cgroup;
	struct json_object *annotations; /* or NULL */
};

struct pd_container_records {
	struct pd_container_record *items;
	size_t count, capacity;
};

/*
 * A change keeps this lock from reading the records until it has published, and the hook reads the policy
 * only after writing, so one of the two always sees the other's work.
 */
int pd_container_records_lock(void);
void pd_container_records_unlock(int *lock);

/* Appends the sound records of the cgroups that exist, and a sentence for each damaged one. */
void pd_container_records_read(struct pd_container_records *records, struct pd_strings *faults);
void pd_container_records_free(struct pd_container_records *records);

#define AUTO_CONTAINER_RECORDS CLEANUP(pd_container_records_free)

/* Takes the lock, and drops it again. It also deletes the records of cgroups that have gone. */
int pd_container_record_write(const struct pd_cgroup *cgroup, struct json_object *annotations);

/* Warns of running containers that have no record. */
void pd_container_records_warn_of_missing(void);

#endif
