/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the loaded rules that cannot match, on the host as it is now and in the running containers. */
#ifndef PADDOCK_STATUS_RULES_H
#define PADDOCK_STATUS_RULES_H

#include "policy-compiler/host/host.h"
#include "userspace/loader/membership.h"
#include "userspace/status/unmatched.h"

/* One for all the boundaries. Set the first three, and leave the last zero. */
struct pd_rule_survey {
	const struct pd_live *live;
	struct pd_host *host;
	struct pd_unmatched_list *unmatched;
	unsigned silent_roots; /* containers that did not answer */
};

/* `instances` are those of every boundary. */
void pd_survey_rules(struct pd_rule_survey *survey, const struct pd_block *block,
                     const struct pd_instances *instances);

bool pd_selects_only_containers(const struct pd_block *block);

#endif
