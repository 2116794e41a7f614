/* SPDX-License-Identifier: GPL-2.0-only */
/* Starting other programs from a process that has its signals blocked. */
#ifndef PADDOCK_PROGRAM_H
#define PADDOCK_PROGRAM_H

#include <sys/types.h>

/* Unblocks every signal and restores its default action. */
void pd_signals_reset(void);
/*
 * Starts a program in `/` and in a process group of its own, with this process's standard error and its
 * environment plus `variable`, which may be NULL. Returns its ID or -errno.
 */
pid_t pd_program_start(const char *const *arguments, int input, int output, char *variable);

#endif
