/* SPDX-License-Identifier: GPL-2.0-only */
/* Paddock's hooks that are attached, though no pin that this process can see holds them. */
#ifndef PADDOCK_STRAYS_H
#define PADDOCK_STRAYS_H

#include <stdint.h>

struct pd_strays {
	unsigned hooks;
	uint32_t control, tables; /* the IDs of the maps that they use */
};

/* It needs no lock. If it finds any, it first waits a moment for a change under way to pin or free them. */
struct pd_strays pd_strays_find(void);
/* Why their pins are out of sight, and what to do. */
const char *pd_strays_cause(void);

#endif
