/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's credentials, kept in its record. Their commands run as root, outside the boundary. */
#ifndef PADDOCK_RUN_CREDENTIALS_H
#define PADDOCK_RUN_CREDENTIALS_H

#include "userspace/run/job.h"

int pd_credential_issue(const struct pd_job *job, const struct pd_credential *credential);
/* Takes it from the job and runs its `revoke`. One that is withdrawn already is no failure. */
int pd_credential_withdraw(int record, const char *name);
/* All that are left, even after a failure. */
int pd_credentials_withdraw(int record);

#endif
