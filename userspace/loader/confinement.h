/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a confined root why its command cannot work. It may not read the live policy, so each change leaves a
 * copy of the selectors, bindings and boundaries' names in a file. Only this message rests on that copy.
 */
#ifndef PADDOCK_CONFINEMENT_H
#define PADDOCK_CONFINEMENT_H

#include "bpf-lsm/abi/tables.h"

/* Fails, and explains, if this process is root and yet is kept from BPF or the pins. */
int pd_confinement_check(void);
/* Under the lock. A failure costs only the names in that message, so it is silent. */
void pd_confinement_save(const struct pd_image *image);
void pd_confinement_forget(void);

#endif
