/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the selectors that select nothing. */
#ifndef PADDOCK_STATUS_SELECTORS_H
#define PADDOCK_STATUS_SELECTORS_H

#include "userspace/loader/membership.h"
#include "userspace/status/unmatched.h"

/* Appends those of one boundary's selectors that cannot match. `instances` are those of every boundary. */
void pd_survey_selectors(const struct pd_live *live, const struct pd_block *block,
                         const struct pd_instances *instances, struct pd_unmatched_list *unmatched);

/* Prints those of them that are the exact name of a unit, if systemd runs. */
struct pd_host;
void pd_warn_of_unknown_units(struct pd_host *host, const struct pd_block *block);

/* Appends what is wrong with the set of boundaries as a whole. It is called even if none is loaded. */
void pd_survey_loading(const struct pd_live *live, struct pd_strings *problems);

#endif
