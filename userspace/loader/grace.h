/* SPDX-License-Identifier: GPL-2.0-only */
/* Waits for things that the kernel does in its own time. */
#ifndef PADDOCK_GRACE_H
#define PADDOCK_GRACE_H

#include <stdbool.h>
#include <stdint.h>

/* False if the object is still there after `seconds`. `next_id` is bpf_map_get_next_id or its like. */
bool pd_await_gone(uint32_t id, int (*next_id)(uint32_t, uint32_t *), unsigned seconds);

/* Returns 0 once no task can be on its way to a program that was detached before the call, or else -errno.
 * Each step is seen to end: none is taken on trust. */
int pd_await_trampolines(void);

#endif
