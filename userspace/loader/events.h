/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the kernel's log. Each function that can fail explains why: see output.h. */
#ifndef PADDOCK_EVENTS_H
#define PADDOCK_EVENTS_H

#include "bpf-lsm/abi/state.h"
#include "policy-compiler/base/memory.h"

struct pd_events {
	struct pd_event *items;
	size_t count, capacity;
};

/* Any number of these can read at once. All zeroes is closed. */
struct pd_log {
	const struct pd_event *slots; /* NULL when nothing is loaded */
	struct pd_log_seen *seen;
	uint32_t map_id;
	uint64_t missed; /* records that came and went between two reads */
	uint64_t reads, first_serial, last_serial, records, unseen;
};

int pd_log_open(struct pd_log *log);
/*
 * Replaces `events` with the records that are new or were repeated since the last call, oldest first. Each
 * `count` is only what is new, and each string is terminated. Free them with vec_free().
 */
void pd_log_read(struct pd_log *log, struct pd_events *events);
/* False once paddock was unloaded, or loaded afresh. */
bool pd_log_is_current(const struct pd_log *log);
void pd_log_close(struct pd_log *log);

#define AUTO_LOG CLEANUP(pd_log_close)

/* Makes a record that came from the kernel safe to use as C strings. */
void pd_event_terminate(struct pd_event *event);

#endif
