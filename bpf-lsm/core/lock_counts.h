/* SPDX-License-Identifier: GPL-2.0-only */
/* The counts of the kernel's sequence locks for renames and for mounts. One that is unchanged vouches for
 * every path. */
#ifndef PADDOCK_CORE_LOCK_COUNTS_H
#define PADDOCK_CORE_LOCK_COUNTS_H

#include "bpf-lsm/base/maps.h"
#include "bpf-lsm/base/seqcount.h"

/* Odd while the lock is held, or if its address is unknown. It is read both before and after what it guards.
 */
PD_INLINE __u32 pd_lock_count(__u64 address)
{
	__u32 count;

	if (!address)
		return 1;
	PD_FENCE();
	count = pd_peek(address, sizeof(count));
	PD_FENCE();
	return count;
}

PD_INLINE __u32 pd_mount_count(void)
{
	return pd_lock_count(live.mount_lock);
}

/* Both counts together. They only grow, so the sum changes if either does. Odd if either is. */
PD_INLINE __u32 pd_path_changes(void)
{
	__u32 renames = pd_lock_count(live.rename_lock), mounts = pd_mount_count();

	return (renames + mounts) | ((renames | mounts) & 1);
}

/* `before` is an earlier result of pd_path_changes(). */
PD_INLINE bool pd_no_path_changed(__u32 before)
{
	return !(before & 1) && pd_path_changes() == before;
}

#endif
