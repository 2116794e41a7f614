/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts events and keeps the recent ones. Nothing here waits, and nothing here changes a verdict. */
#ifndef PADDOCK_CORE_LOG_H
#define PADDOCK_CORE_LOG_H

#include "bpf-lsm/core/record.h"

/* An instance tries only these few drafts, so that it cannot hold them all. */
#define PD_DRAFT_TRIES 8
#define PD_EVENT_COST_NS (1000000000ULL / PD_EVENT_RATE)

union pd_blank {
	struct pd_event event;
	struct pd_account account;
};

PRIVATE_ARRAY(blank, union pd_blank, 1);
/* Shared by instances for which `accounts` has no room. */
PRIVATE_ARRAY(spare_account, struct pd_account, 1);

PD_INLINE struct pd_account *pd_account_of(__u64 instance)
{
	return bpf_map_lookup_elem(&accounts, &instance) ?: pd_element(&spare_account, 0);
}

PD_INLINE void pd_open_account(__u64 top, __u64 instance)
{
	const union pd_blank *zeroes = pd_element(&blank, 0);

	/* Nothing would free a removed cgroup's. */
	if (zeroes && !bpf_map_lookup_elem(&accounts, &instance) && pd_cgroup_is_live(top))
		bpf_map_update_elem(&accounts, &instance, &zeroes->account, BPF_NOEXIST);
}

/* Returns a cleared draft's index, or -1. */
PD_FUNCTION int pd_claim_draft(__u64 instance)
{
	const union pd_blank *zeroes = pd_element(&blank, 0);
	__u32 first = instance * PD_MIX >> 32;

	PD_ROLLED
	for (__u32 i = 0; i < PD_DRAFT_TRIES && zeroes; i++) {
		struct pd_draft *draft = pd_element(&drafts, (first + i) % PD_DRAFTS);

		if (draft && !__sync_val_compare_and_swap(&draft->claimed, 0, 1)) {
			bpf_probe_read_kernel(&draft->event, sizeof(draft->event), zeroes);
			return (first + i) % PD_DRAFTS;
		}
	}
	return -1;
}

#define PD_FIRST_COMPARED (__builtin_offsetof(struct pd_event, instance) / sizeof(__u64))
#define PD_EVENT_WORDS (sizeof(struct pd_event) / sizeof(__u64))

struct pd_digesting {
	__u64 digest;
	__u32 draft, word;
};

PD_LOOP_BODY(pd_digest_words, struct pd_digesting, digesting)
{
	const struct pd_draft *draft = pd_element(&drafts, digesting->draft);
	__u64 word = digesting->word;
	const __u64 *words;

	PD_OPAQUE(word);
	if (!draft || word > PD_EVENT_WORDS - 6)
		return true;
	words = (const __u64 *)&draft->event + word;
	for (int i = 0; i < 6; i++)
		digesting->digest = pd_mix(digesting->digest, words[i]);
	digesting->word += 6;
	return false;
}

_Static_assert((PD_EVENT_WORDS - PD_FIRST_COMPARED) % 6 == 0, "the digest takes six words at a time");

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

/* An instance at its quota gets its own oldest slot. */
PD_INLINE __u32 pd_choose_slot(struct pd_account *account, struct pd_log_head *head, __u64 instance)
{
	__u64 written = __sync_fetch_and_add(&account->written, 1);
	__u16 *mine = &account->slot[written % PD_EVENT_QUOTA];
	const struct pd_event *oldest = pd_element(&events, *mine);

	if (written < PD_EVENT_QUOTA || !oldest ||
	    (oldest->instance != instance && bpf_map_lookup_elem(&accounts, &instance)))
		*mine = __sync_fetch_and_add(&head->slot, 1) % PD_EVENT_SLOTS;
	return *mine;
}

/* Returns false if the event is lost. */
PD_FUNCTION int pd_store(__u32 index)
{
	struct pd_digesting digesting = {.digest = PD_MIX, .draft = index, .word = PD_FIRST_COMPARED};
	struct pd_draft *draft = pd_element(&drafts, index);
	struct pd_log_head *head = pd_element(&log_head, 0);
	struct pd_counters *replaced;
	struct pd_account *account;
	struct pd_event *event;
	__u16 *recent;
	__u32 slot;

	PD_LOOP(PD_EVENT_WORDS, pd_digest_words, &digesting);
	account = draft ? pd_account_of(draft->event.instance) : NULL;
	if (!account || !head)
		return false;
	draft->event.digest = digesting.digest;
	recent = pd_recent_pair(account, digesting.digest);
	if (pd_merge(recent[0], &draft->event) || pd_merge(recent[1], &draft->event))
		return true;
	if (!pd_within_rate(account, draft->event.first_time))
		return false;
	slot = pd_choose_slot(account, head, draft->event.instance);
	event = pd_element(&events, slot);
	if (!event || !pd_write_begin(&event->sequence))
		return false;
	replaced = bpf_map_lookup_elem(&counters, &event->boundary_id);
	if (replaced)
		__sync_fetch_and_add(&replaced->overwritten, 1);
	bpf_probe_read_kernel(&event->count, sizeof(*event) - sizeof(event->sequence), &draft->event.count);
	WRITE_ONCE(event->sequence, 2 * (__sync_fetch_and_add(&head->serial, 1) + 1));
	recent = pd_recent_pair(account, digesting.digest);
	recent[1] = recent[0];
	recent[0] = slot;
	return true;
}

enum {
	PD_LOST_FROM_LOG = 1,
	PD_LOST_FROM_TAP = 2,
};

/* Returns where the event was lost from. */
PD_FUNCTION int pd_write_event(const struct pd_check *check, const struct pd_verdict *verdict, __u32 logged,
                               __u64 boundary, __u64 instance)
{
	int index = pd_claim_draft(instance), lost = 0;
	struct pd_draft *draft = index < 0 ? NULL : pd_element(&drafts, index);
	void *tap = bpf_map_lookup_elem(&taps, &boundary);

	if (!draft)
		return PD_LOST_FROM_LOG | (tap ? PD_LOST_FROM_TAP : 0);
	draft->event.count = 1;
	draft->event.first_time = draft->event.last_time = bpf_ktime_get_boot_ns();
	draft->event.instance = instance;
	draft->event.boundary_id = boundary;
	draft->event.logged = logged;
	if (check)
		pd_spell_event(check, verdict, &draft->event, index);
	if (tap && bpf_ringbuf_output(tap, &draft->event, sizeof(draft->event), 0))
		lost = PD_LOST_FROM_TAP;
	if (!pd_store(index))
		lost |= PD_LOST_FROM_LOG;
	barrier();
	WRITE_ONCE(draft->claimed, 0);
	return lost;
}

PD_FUNCTION int pd_count(__u64 boundary, __u64 instance, __u32 logged, __u32 quiet, __u32 lost)
{
	struct pd_counters *total = bpf_map_lookup_elem(&counters, &boundary);
	struct pd_account *account;

	if (total) {
		__sync_fetch_and_add(logged == PD_LOGGED_DENIED       ? &total->denied
		                     : logged == PD_LOGGED_WOULD_DENY ? &total->would_deny
		                                                      : &total->audited,
		                     1);
		__sync_fetch_and_add(&total->quiet, quiet);
		__sync_fetch_and_add(&total->dropped, lost & PD_LOST_FROM_LOG);
		__sync_fetch_and_add(&total->tap_dropped, lost / PD_LOST_FROM_TAP);
	}
	account = pd_account_of(instance);
	if (!account || logged == PD_LOGGED_AUDITED)
		return 0;
	__sync_fetch_and_add(logged == PD_LOGGED_DENIED ? &account->denied : &account->would_deny, 1);
	__sync_fetch_and_add(&account->dropped, lost & PD_LOST_FROM_LOG);
	return 0;
}

PD_INLINE void pd_log(const struct pd_check *check, const struct pd_verdict *verdict, __u32 logged,
                      __u64 boundary)
{
	__u64 top = pd_instance_top(&check->subject), instance = pd_cgroup_id(top);

	pd_open_account(top, instance);
	if (check->flags & PD_CHECK_QUIET)
		pd_count(boundary, instance, logged, logged != PD_LOGGED_AUDITED, 0);
	else
		pd_count(boundary, instance, logged, 0,
		         pd_write_event(check, verdict, logged, boundary, instance));
}

#endif
