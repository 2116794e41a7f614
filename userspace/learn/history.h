/* SPDX-License-Identifier: GPL-2.0-only */
/* A loaded boundary's past events, from the log and from the journal. */
#ifndef PADDOCK_LEARN_HISTORY_H
#define PADDOCK_LEARN_HISTORY_H

#include "userspace/learn/recording.h"

/*
 * Takes the events since the boundary was added. Those of the mode that it is not in now are of an earlier
 * policy, so only the loss of others makes the recording incomplete. Explains its failures.
 */
int pd_record_history(struct pd_recording *recording, const struct pd_block *block);

#endif
