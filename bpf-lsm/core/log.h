/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts events and keeps the recent ones. Nothing here waits, and nothing here changes a verdict. */
#ifndef PADDOCK_CORE_LOG_H
#define PADDOCK_CORE_LOG_H

#include "bpf-lsm/core/record.h"
#include "bpf-lsm/core/log_slots.h"

/* A tenant tries only these few drafts, so that it cannot hold them all. */
#define PD_DRAFT_TRIES 8
#define PD_EVENT_COST_NS (1000000000ULL / PD_EVENT_RATE)

_Static_assert(PD_DRAFT_CLEARED <= PD_BLANK_SIZE, "a draft is cleared from the blank");

/* Shared by instances that have no account, since their tenant is over its share. */
PRIVATE_ARRAY(spare_account, struct pd_account, 1);

PD_INLINE struct pd_account *pd_account_of(const __u64 *instance)
{
	return bpf_map_lookup_elem(&accounts, instance) ?: pd_element(&spare_account, 0);
}

PD_INLINE void pd_open_account(__u64 top, __u64 instance, __u64 tenant)
{
	/* Nothing would free a removed cgroup's. If only the entry fails, its charge stays until the cgroup
	 * goes. */
	if (!bpf_map_lookup_elem(&accounts, &instance) && pd_cgroup_is_live(top) &&
	    !pd_charge(tenant, PD_HOLDS_ACCOUNTS, PD_ACCOUNT_CHARGE(instance)))
		pd_open_entry(&accounts, &instance);
}

PD_INLINE void pd_close_account(__u64 instance)
{
	bpf_map_delete_elem(&accounts, &instance);
	pd_refund(PD_ACCOUNT_CHARGE(instance));
}

/* Returns it cleared, or NULL. */
PD_INLINE struct pd_event_draft *pd_claim_draft(__u64 tenant)
{
	const void *zeroes = pd_element(&blank, 0);
	__u32 first = tenant * PD_MIX >> 32;

	PD_ROLLED
	for (__u32 i = 0; i < PD_DRAFT_TRIES && zeroes; i++) {
		struct pd_event_draft *draft = pd_element(&drafts, (first + i) % PD_DRAFTS);

		if (draft && !__sync_val_compare_and_swap(&draft->claimed, 0, 1)) {
			bpf_probe_read_kernel(&draft->event, PD_DRAFT_CLEARED, zeroes);
			return draft;
		}
	}
	return NULL;
}

/* Each digest has a pair of places, so that two events that take turns cannot keep displacing each other. */
PD_INLINE __u16 *pd_recent_pair(struct pd_account *account, __u64 digest)
{
	return &account->recent[digest & (PD_EVENT_RECENT - 2)];
}

PD_INLINE bool pd_merge(__u32 slot, const struct pd_event *event)
{
	struct pd_event *earlier = pd_element(&events, slot);

	if (!earlier || earlier->digest != event->digest || earlier->instance != event->instance ||
	    READ_ONCE(earlier->sequence) & 1 ||
	    (__s64)(event->first_time - earlier->first_time) > (__s64)PD_EVENT_MERGE_NS)
		return false;
	earlier->last_time = event->last_time;
	__sync_fetch_and_add(&earlier->count, 1);
	return true;
}

PD_INLINE bool pd_within_rate(struct pd_account *account, __u64 now)
{
	__u64 paid_until = account->paid_until > now ? account->paid_until : now;

	if (paid_until - now > PD_EVENT_BURST * PD_EVENT_COST_NS)
		return false;
	account->paid_until = paid_until + PD_EVENT_COST_NS;
	return true;
}

/* Returns false if the event is lost. */
PD_INLINE bool pd_store(const struct pd_event *drafted, struct pd_account *account, __u64 tenant)
{
	struct pd_log_head *head = pd_element(&log_head, 0);
	__u16 *recent = pd_recent_pair(account, drafted->digest);
	struct pd_counters *replaced;
	struct pd_event *event;
	__u32 slot;

	PD_ROLLED
	for (int i = 0; i < 2; i++)
		if (pd_merge(recent[i], drafted))
			return true;
	if (!head || !pd_within_rate(account, drafted->first_time))
		return false;
	slot = pd_choose_slot(tenant);
	event = pd_element(&events, slot);
	if (!event || !pd_seq_try_write(&event->sequence))
		return false;
	pd_hand_over_slot(slot, tenant);
	replaced = bpf_map_lookup_elem(&counters, &event->boundary_id);
	if (replaced)
		__sync_fetch_and_add(&replaced->overwritten, 1);
	bpf_probe_read_kernel(&event->count, sizeof(*event) - sizeof(event->sequence), &drafted->count);
	WRITE_ONCE(event->sequence, 2 * (__sync_fetch_and_add(&head->serial, 1) + 1));
	recent[1] = recent[0];
	recent[0] = slot;
	return true;
}

/* One event on its way to the log. */
struct pd_logging {
	__u64 boundary, instance, tenant;
	__u32 logged; /* enum pd_logged */
	__u8 quiet, lost_from_log, lost_from_tap;
	__u8 unused;
};

/* With no draft, the event is lost. */
PD_INLINE void pd_write_event(struct pd_event_draft *draft, const struct pd_block *block,
                              struct pd_logging *logging)
{
	struct pd_account *account;
	void *tap;

	if (draft) {
		draft->event.count = 1;
		draft->event.first_time = draft->event.last_time = bpf_ktime_get_boot_ns();
		draft->event.instance = logging->instance;
		draft->event.boundary_id = logging->boundary;
		draft->event.logged = logging->logged;
		pd_format_event(block, draft);
	}
	tap = bpf_map_lookup_elem(&taps, &logging->boundary);
	logging->lost_from_tap =
	        tap && (!draft || bpf_ringbuf_output(tap, &draft->event, sizeof(draft->event), 0));
	logging->lost_from_log = true;
	/* Here and below, so that the verifier follows the rest once. */
	PD_FORGET(logging);
	if (!draft)
		return;
	account = pd_account_of(&logging->instance);
	if (account && pd_store(&draft->event, account, logging->tenant))
		logging->lost_from_log = false;
}

PD_INLINE void pd_count(const struct pd_logging *logging)
{
	struct pd_counters *total = bpf_map_lookup_elem(&counters, &logging->boundary);
	struct pd_account *account;

	if (total) {
		__sync_fetch_and_add(logging->logged == PD_LOGGED_DENIED       ? &total->denied
		                     : logging->logged == PD_LOGGED_WOULD_DENY ? &total->would_deny
		                                                               : &total->audited,
		                     1);
		__sync_fetch_and_add(&total->quiet, logging->quiet && logging->logged != PD_LOGGED_AUDITED);
		__sync_fetch_and_add(&total->dropped, logging->lost_from_log);
		__sync_fetch_and_add(&total->tap_dropped, logging->lost_from_tap);
	}
	account = pd_account_of(&logging->instance);
	if (!account || logging->logged == PD_LOGGED_AUDITED)
		return;
	__sync_fetch_and_add(logging->logged == PD_LOGGED_DENIED ? &account->denied : &account->would_deny,
	                     1);
	__sync_fetch_and_add(&account->dropped, logging->lost_from_log);
}

/* Beside an enum pd_logged: it is only counted. */
#define PD_LOGGED_QUIETLY 0x100

/*
 * Frees the draft, which may be NULL. `top` is the instance's top cgroup. This takes nothing from its
 * caller's stack, so that 7.3 analyses it once.
 */
PD_FUNCTION int pd_log_draft(struct pd_event_draft *draft, pd_table table, __u64 top, __u64 tenant,
                             __u32 logged)
{
	struct pd_logging logging = {.instance = pd_cgroup_id(top),
	                             .tenant = tenant,
	                             .logged = logged & ~PD_LOGGED_QUIETLY,
	                             .quiet = logged / PD_LOGGED_QUIETLY};
	const struct pd_block *block = pd_own_line(table, PD_LINE_BLOCK);

	if (block) {
		logging.boundary = block->id;
		pd_open_account(top, logging.instance, logging.tenant);
		if (!logging.quiet)
			pd_write_event(draft, block, &logging);
		PD_FORGET(&logging);
		pd_count(&logging);
	}
	PD_FENCE();
	if (draft)
		WRITE_ONCE(draft->claimed, 0);
	return 0;
}

PD_INLINE void pd_log(const struct pd_check *check, const struct pd_verdict *verdict)
{
	__u64 tenant = pd_open_share(check);
	struct pd_event_draft *draft = verdict->quiet ? NULL : pd_claim_draft(tenant);

	PD_SAVE_STACK();
	if (draft) {
		draft->check = *check;
		draft->verdict = *verdict;
	}
	pd_log_draft(draft, pd_instance_table(&check->subject), pd_instance_top(&check->subject), tenant,
	             verdict->logged | verdict->quiet * PD_LOGGED_QUIETLY);
}

#endif
