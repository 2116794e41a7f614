/* SPDX-License-Identifier: GPL-2.0-only */
/* A private stream of one boundary's events, unmerged. The counter `tap_dropped` counts overflows. */
#ifndef PADDOCK_LOADER_TAP_H
#define PADDOCK_LOADER_TAP_H

#include "userspace/loader/events.h"

/* All zeroes is closed. */
struct pd_tap {
	struct ring_buffer *ring;
	struct pd_events events; /* those of the last read */
	uint64_t boundary_id;
	int buffer, claim;
};

/* The programs must be loaded, though the boundary need not be yet. The tap must not move while open. */
int pd_tap_open(struct pd_tap *tap, uint64_t boundary_id);
/* Readable when events wait. */
int pd_tap_fd(const struct pd_tap *tap);
/* Replaces `events`. A signal ends the wait, and is no failure. */
int pd_tap_read(struct pd_tap *tap, int timeout_ms);
void pd_tap_close(struct pd_tap *tap);

#define AUTO_TAP CLEANUP(pd_tap_close)

/* Frees the taps whose readers died. */
void pd_taps_sweep(void);

#endif
