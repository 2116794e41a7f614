/* SPDX-License-Identifier: GPL-2.0-only */
/* Few rules for many paths. */
#ifndef PADDOCK_LEARN_PATHS_H
#define PADDOCK_LEARN_PATHS_H

#include "userspace/learn/lesson.h"
#include "userspace/learn/proposal.h"

/* Settles every use of a file or a named unix socket. The uses must be sorted. */
void pd_propose_paths(struct pd_proposal *proposal, const struct pd_lesson *lesson);
/*
 * Appends the use's path, without the numbers of processes, threads and descriptors. False unless in /proc.
 */
bool pd_use_proc_glob(const struct pd_use *use, struct pd_text *glob);

#endif
