/* SPDX-License-Identifier: GPL-2.0-only */
/* Who holds how much of the maps that tenants share. The first release's pins have no such accounts. */
#ifndef PADDOCK_STATUS_SHARES_H
#define PADDOCK_STATUS_SHARES_H

#include "policy-compiler/base/memory.h"

/*
 * Appends a problem for each tenant that is at its share and each pool that is used up, and a note on who
 * holds most of the log once records are being replaced.
 */
void pd_survey_shares(struct pd_strings *problems, struct pd_strings *notes);

#endif
