/* SPDX-License-Identifier: GPL-2.0-only */
/* The least that a boundary must gain to admit the call in one record. This prints nothing. */
#ifndef PADDOCK_LEARN_SUGGESTION_H
#define PADDOCK_LEARN_SUGGESTION_H

#include "bpf-lsm/abi/state.h"
#include "policy-compiler/host/host.h"
#include "userspace/learn/proposal.h"

/* Both parts may be empty. */
struct pd_suggestion {
	struct pd_proposal additions; /* allows and waivers */
	char *advice;                 /* what would cure the denial, or what to know about the additions */
};

void pd_suggestion_free(struct pd_suggestion *suggestion);

/* Keeps the boundaries that it compiled, so that a host and one image serve many records. */
struct pd_adviser {
	struct pd_host *host;
	VEC(struct pd_rebuilt) rebuilt;
};

void pd_adviser_free(struct pd_adviser *adviser);

/* `loaded` is the record's boundary, or NULL if that has gone. `host_path` may be NULL. */
struct pd_suggestion pd_suggest_for(struct pd_adviser *adviser, const struct pd_event *event,
                                    const struct pd_block *loaded, const char *host_path);

#endif
