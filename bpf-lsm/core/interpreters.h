/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An exec opens an ELF file's interpreter with no hook of its own, and with the flags that it opens the
 * program with. So a task is noted here between the two. If it loses its slot, mapping the interpreter is
 * still checked, though too late to fail the exec.
 */
#ifndef PADDOCK_CORE_INTERPRETERS_H
#define PADDOCK_CORE_INTERPRETERS_H

#include "bpf-lsm/base/maps.h"

#define PD_LOADING_SLOTS 1024

PRIVATE_ARRAY(loading_elf, __u64, PD_LOADING_SLOTS);

PD_INLINE __u64 *pd_loading_slot(void)
{
	return pd_element(&loading_elf, (__u32)pd_trusted_current()->pid % PD_LOADING_SLOTS);
}

PD_INLINE void pd_expect_interpreter(void)
{
	__u64 *slot = pd_loading_slot();

	if (slot)
		*slot = bpf_get_current_task();
}

/* Returns whether one was expected. */
PD_INLINE bool pd_stop_expecting_interpreter(void)
{
	__u64 *slot = pd_loading_slot();

	if (!slot || *slot != bpf_get_current_task())
		return false;
	*slot = 0;
	return true;
}

#endif
