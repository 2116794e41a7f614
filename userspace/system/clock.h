/* SPDX-License-Identifier: GPL-2.0-only */
/* The clock for deadlines, which goes on while the machine is suspended. */
#ifndef PADDOCK_SYSTEM_CLOCK_H
#define PADDOCK_SYSTEM_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t pd_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#endif
