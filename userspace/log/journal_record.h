/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel said of an event, as a field of the journal, and back. */
#ifndef PADDOCK_LOG_JOURNAL_RECORD_H
#define PADDOCK_LOG_JOURNAL_RECORD_H

#include "bpf-lsm/abi/state.h"

#define PD_JOURNAL_RECORD "PADDOCK_RECORD"

/* The field's value, to be freed. It has the numbers and the object, but no other text. */
char *pd_journal_record(const struct pd_event *event);

/* `forwarder` is the sender's process ID. One that is started again sends what the log has once more. */
typedef void pd_journal_visitor(void *context, const struct pd_event *event, unsigned forwarder);

/* Visits what paddock-log.service has sent about a boundary in this boot, newest first. Explains its
 * failures. */
int pd_journal_visit(const char *boundary, pd_journal_visitor *visit, void *context);

#endif
