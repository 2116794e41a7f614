/* SPDX-License-Identifier: GPL-2.0-only */
/* Which record a new one replaces: the tenant's own if it has many, and else not a quiet neighbour's. */
#ifndef PADDOCK_CORE_LOG_SLOTS_H
#define PADDOCK_CORE_LOG_SLOTS_H

#include "bpf-lsm/core/tenants.h"

#define PD_SLOT_TRIES 8

PD_INLINE __u64 pd_slot_tenant(__u32 slot)
{
	const __u64 *tenant = pd_element(&record_tenants, slot);

	return tenant ? *tenant : 0;
}

PD_INLINE bool pd_is_protected(__u32 slot, __u64 now)
{
	const struct pd_event *event = pd_element(&events, slot);
	const struct pd_share *share;

	if (!event || !event->sequence || now - event->last_time > PD_EVENT_PROTECTION_NS)
		return false;
	/* Nobody holds what an earlier layout wrote, and it has the benefit of the doubt. */
	share = pd_slot_tenant(slot) ? pd_share_of(pd_slot_tenant(slot)) : NULL;
	return !share || share->held[PD_HOLDS_RECORDS] <= PD_EVENTS_PROTECTED;
}

/* The oldest slot, unless it is protected. Its neighbours probably are too, so the further tries are random.
 */
PD_INLINE __u32 pd_take_shared_slot(void)
{
	struct pd_log_head *head = pd_element(&log_head, 0);
	__u32 oldest = head ? __sync_fetch_and_add(&head->slot, 1) % PD_EVENT_SLOTS : 0, slot = oldest;
	__u64 now = bpf_ktime_get_boot_ns();

	PD_ROLLED
	for (int i = 0; i < PD_SLOT_TRIES; i++) {
		if (!pd_is_protected(slot, now))
			return slot;
		slot = bpf_get_prandom_u32() % PD_EVENT_SLOTS;
	}
	return oldest;
}

/* Past the log's end if the tenant has no share to count its records in. */
PD_INLINE __u32 pd_choose_slot(__u64 tenant)
{
	struct pd_share *share = pd_share_of(tenant);
	__u64 written;
	__u16 *mine;

	if (!share)
		return PD_EVENT_SLOTS;
	written = __sync_fetch_and_add(&share->written, 1);
	mine = &share->slot[written % PD_EVENT_QUOTA];
	if (written < PD_EVENT_QUOTA || pd_slot_tenant(*mine) != tenant)
		*mine = pd_take_shared_slot();
	return *mine;
}

/* While the slot is claimed for writing. */
PD_INLINE void pd_hand_over_slot(__u32 slot, __u64 tenant)
{
	__u64 *holder = pd_element(&record_tenants, slot);
	struct pd_share *share = pd_share_of(tenant);
	__u64 previous;

	if (!holder || !share)
		return;
	previous = *holder;
	*holder = tenant;
	__sync_fetch_and_add(&share->held[PD_HOLDS_RECORDS], 1);
	if (previous)
		pd_give_back(previous, PD_HOLDS_RECORDS);
}

#endif
