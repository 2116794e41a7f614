/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes one call under a boundary that allows it and under one that denies it. */
#ifndef PADDOCK_DOCTOR_TRIALS_H
#define PADDOCK_DOCTOR_TRIALS_H

#include "userspace/doctor/calls.h"

enum pd_trial_outcome {
	PD_TRIAL_UNMADE, /* the kernel lacks the call, or refuses it to everyone */
	PD_TRIAL_HELD,
	PD_TRIAL_NOT_DENIED,
	PD_TRIAL_NOT_ALLOWED,
};

struct pd_trial {
	const struct pd_doctor_call *call;
	enum pd_trial_outcome outcome;
	int error; /* what the call gave in place of the right answer */
};

/* Fills in each trial's outcome. The boundaries must be in force. Explains its failures. */
int pd_trials_run(struct pd_trial *trials, size_t count);

#endif
