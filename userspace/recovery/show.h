/* SPDX-License-Identifier: GPL-2.0-only */
/* A quarantine for people, and as JSON. */
#ifndef PADDOCK_RECOVERY_SHOW_H
#define PADDOCK_RECOVERY_SHOW_H

#include "userspace/output/output.h"
#include "userspace/recovery/quarantine.h"

void pd_quarantine_print(const struct pd_quarantine *quarantine);
void pd_quarantine_add_json(struct json_object *json, const struct pd_quarantine *quarantine);

#endif
