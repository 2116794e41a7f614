/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the names of a cgroup's path, from the top, a little at each turn of a loop. */
#ifndef PADDOCK_CORE_CGROUP_NAMES_H
#define PADDOCK_CORE_CGROUP_NAMES_H

#include "bpf-lsm/core/cgroups.h"
#include "bpf-lsm/match/scan.h"

#define PD_BYTES_A_TURN 16
#define PD_MAX_READING_TURNS (PD_MAX_DEPTH * (PD_MAX_SCAN / PD_BYTES_A_TURN + 1))

struct pd_cgroup_reading {
	__u64 cgroup;
	__u64 name;
	__u64 digest;        /* of all that was read */
	__u16 level, levels; /* how many names are done, and wanted */
	__u32 length;        /* of this name so far */
};

/* Returns true at the end of the name. */
PD_INLINE bool pd_read_cgroup_name(struct pd_cgroup_reading *reading)
{
	__u64 words[3] = {0};
	long size;

	if (!reading->length)
		reading->name = pd_cgroup_name(pd_ancestor(reading->cgroup, reading->level + 1));
	size = pd_copy_text(words, PD_BYTES_A_TURN, reading->name + reading->length);
	if (size > 1) {
		reading->length += size - 1;
		reading->digest = pd_mix(pd_mix(reading->digest, words[0]), words[1]);
	}
	return size <= PD_BYTES_A_TURN;
}

PD_INLINE void pd_next_cgroup_name(struct pd_cgroup_reading *reading)
{
	reading->digest = pd_mix(reading->digest, reading->length);
	reading->length = 0;
	reading->level++;
}

#endif
