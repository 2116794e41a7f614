/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts the oversized parts out of the API server's JSON, which json-c would parse into up to 250 times their
 * size. */
#ifndef PADDOCK_AGENT_OVERSIZE_H
#define PADDOCK_AGENT_OVERSIZE_H

#include <stddef.h>

/*
 * The text has objects whose members lie `depth` brackets deep. Each `spec` among those, and each member of
 * any other, gives way to its size if it is an array or object of more than `largest` bytes. Returns the new
 * length.
 */
size_t pd_cut_oversized(char *text, size_t length, unsigned depth, size_t largest);

#endif
