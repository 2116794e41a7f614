/* SPDX-License-Identifier: GPL-2.0-only */
/* What a boundary is learned from. */
#ifndef PADDOCK_LEARN_LESSON_H
#define PADDOCK_LEARN_LESSON_H

#include "policy-compiler/host/host.h"
#include "policy-compiler/language/model.h"
#include "userspace/learn/uses.h"

struct pd_lesson {
	struct pd_uses *uses;
	struct pd_host *host;
	struct pd_host *view; /* the workload's files; NULL if unknown, and then little is widened */
	const struct pd_model *existing; /* for additions, with its block */
	const struct pd_block *existing_block;
};

#endif
