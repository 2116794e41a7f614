/* SPDX-License-Identifier: GPL-2.0-only */
/* A moment in the past, as people type it. */
#ifndef PADDOCK_LOG_SINCE_H
#define PADDOCK_LOG_SINCE_H

#include <stdbool.h>
#include <stdint.h>

#define PD_SINCE_EXAMPLES "10m, '2h ago', today, 14:30, '2026-03-01 14:30' or a time that `log` printed"

/* Both times are milliseconds since 1970. A time that names no zone is local. */
bool pd_since_parse(const char *text, int64_t now, int64_t *since);

#endif
