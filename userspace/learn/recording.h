/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers a boundary's events from the kernel. Each function that can fail explains why: see output.h. */
#ifndef PADDOCK_LEARN_RECORDING_H
#define PADDOCK_LEARN_RECORDING_H

#include "policy-compiler/host/host.h"
#include "userspace/learn/uses.h"
#include "userspace/loader/tap.h"

#include <signal.h>

/* All zeroes is empty. */
struct pd_recording {
	struct pd_uses uses;
	struct pd_host *view; /* of a process that was still there to ask, or NULL */
	bool command_failed;
	/* While watching. */
	struct pd_tap tap;
	uint64_t dropped_before;
	pid_t last_asked;
};

void pd_recording_free(struct pd_recording *recording);

void pd_recording_take(struct pd_recording *recording, const struct pd_event *event);
/* Watches until a signal, or for that many seconds if not 0. */
int pd_record_live(struct pd_recording *recording, const struct pd_block *block, uint64_t seconds);

/* The steps of watching. After the first, signals that would end the process are only counted. */
void pd_watch_signals(void);
extern volatile sig_atomic_t pd_watch_interruptions;
int pd_watch_begin(struct pd_recording *recording, const struct pd_block *block);
/* Waits a moment for events. */
int pd_watch_step(struct pd_recording *recording);
int pd_watch_end(struct pd_recording *recording);
uint64_t pd_watch_milliseconds(void);

#endif
