/* SPDX-License-Identifier: GPL-2.0-only */
/* Ends a quarantined instance, and lets it start again if its files are as they were sealed. */
#ifndef PADDOCK_RECOVER_H
#define PADDOCK_RECOVER_H

#include "userspace/recovery/seal_check.h"

/* All zeroes is empty. */
struct pd_recovery {
	bool without_seal; /* the caller may set it: lift even if none of the boundaries was ever sealed */
	bool was_job;      /* of `paddock run`, whose cgroup never comes back and so needs no seal */
	struct pd_strings matched, unsealed; /* boundaries */
	struct pd_seal_changes changes;
	bool lifted;
};

/* A refusal to lift is no failure. Explains its failures. */
int pd_recover(const char *cgroup, struct pd_recovery *recovery);
void pd_recovery_free(struct pd_recovery *recovery);

#define AUTO_RECOVERY CLEANUP(pd_recovery_free)

#endif
