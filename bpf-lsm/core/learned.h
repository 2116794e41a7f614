/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The addresses that each instance has been told. An entry holds the name and not a rule, so it outlasts any
 * change of policy, and the rules of the moment decide what it allows.
 */
#ifndef PADDOCK_CORE_LEARNED_H
#define PADDOCK_CORE_LEARNED_H

#include "bpf-lsm/base/seqcount.h"
#include "bpf-lsm/core/tenants.h"
#include "bpf-lsm/match/host_names.h"

#define PD_SECOND 1000000000ULL

/* When `learned` was last swept for room. */
PRIVATE_ARRAY(last_sweep, __u64, 1);

/* For the instance in hand, and the address in the check's key. */
PD_INLINE void pd_set_learned_key(struct pd_learned_key *key, const struct pd_check *check)
{
	*key = (struct pd_learned_key){.address = {check->key.word[0]}, .kind = check->kind};
	if (check->kind == PD_KIND_INET6)
		__builtin_memcpy(key->address, check->key.word, sizeof(key->address));
	key->instance = pd_cgroup_id(pd_instance_top(&check->subject));
	key->boundary = pd_boundary_of(&check->subject);
}

PD_INLINE void pd_keep_until(struct pd_learned *entry, __u64 expires)
{
	if (entry->expires < expires)
		entry->expires = expires;
}

/* Adds the rules for one of the address's names, and leaves that name in the check for the log. */
PD_FUNCTION int pd_add_learned_name(struct pd_check *check, struct pd_learned *entry)
{
	__u32 outcome;

	if (!check || !entry || entry->expires < bpf_ktime_get_boot_ns())
		return 0;
	check->host_name = check->host_name ?: pd_address(entry->name.text);
	if (!entry->trusted)
		return 0;
	outcome = pd_find_host_name(pd_instance_table(&check->subject), pd_address(entry->name.text),
	                            entry->name.length);
	outcome = pd_host_name_outcome(pd_instance_table(&check->subject), outcome, check->kind, &check->key);
	if (!outcome)
		return 0;
	pd_match_add(&check->match, outcome);
	check->host_name = pd_address(entry->name.text);
	/* Many programs look a name up only once. */
	pd_keep_until(entry, bpf_ktime_get_boot_ns() + PD_TTL_MARGIN * PD_SECOND);
	return 0;
}

_Static_assert(PD_NAMES_AN_ADDRESS < PD_MAX_OUTCOMES, "a match has room for the address and all its names");

/* After the match for the destination's address. */
PD_EXTENDED_FUNCTION int pd_add_learned_names(struct pd_check *check)
{
	struct pd_learned_key key;

	if (!check)
		return 0;
	check->host_name = 0;
	if (!pd_block_has(check, PD_BLOCK_LEARNS_NAMES))
		return 0;
	pd_set_learned_key(&key, check);
	PD_ROLLED
	for (__u32 slot = 0; slot < PD_NAMES_AN_ADDRESS; slot++) {
		struct pd_learned *entry;

		key.slot = slot;
		entry = bpf_map_lookup_elem(&learned, &key);
		if (entry)
			pd_add_learned_name(check, entry);
	}
	return 0;
}

PD_INLINE bool pd_is_audit_charge(__u64 charge)
{
	return (charge & PD_CHARGE_HOLDING) == PD_HOLDS_AUDIT_ADDRESSES;
}

/* Undoes pd_charge_address(). */
PD_FUNCTION int pd_refund_address(__u64 instance, __u64 charge)
{
	struct pd_address_book *book = bpf_map_lookup_elem(&address_books, &instance);

	pd_repay(charge);
	if (!book)
		return 0;
	if (pd_is_audit_charge(charge))
		__sync_fetch_and_add(&book->entries[1], -1);
	else
		__sync_fetch_and_add(&book->entries[0], -1);
	return 0;
}

/* One that is still being written has no time yet, and is left alone. */
PD_INLINE void pd_drop_address(const struct pd_learned_key *key, const struct pd_learned *entry)
{
	__u64 instance = key->instance, charge;

	if (!READ_ONCE(entry->expires))
		return;
	PD_FENCE();
	charge = entry->charge;
	if (!bpf_map_delete_elem(&learned, key))
		pd_refund_address(instance, charge);
}

static long pd_sweep_address(void *map, const struct pd_learned_key *key, const struct pd_learned *entry,
                             const __u64 *removed)
{
	if (key->instance == *removed || entry->expires < bpf_ktime_get_boot_ns())
		pd_drop_address(key, entry);
	return 0;
}

/* Drops what has expired, and all of the instance whose cgroup has been removed, if that is not 0. */
PD_INLINE void pd_sweep_addresses(__u64 removed)
{
	bpf_for_each_map_elem(&learned, pd_sweep_address, &removed, 0);
}

PD_INLINE void pd_forget_addresses(__u64 instance)
{
	if (!bpf_map_delete_elem(&address_books, &instance))
		pd_sweep_addresses(instance);
}

/* A workload that is at its quota must not have every answer go through the whole map. */
PD_INLINE void pd_sweep_for_room(void)
{
	__u64 *swept = pd_element(&last_sweep, 0), now = bpf_ktime_get_boot_ns();

	if (!swept || now - *swept < PD_SECOND)
		return;
	*swept = now;
	pd_sweep_addresses(0);
}

/* Returns whether the instance has room for one more. */
PD_FUNCTION int pd_charge_address(__u64 instance, __u64 charge)
{
	struct pd_address_book *book;
	__u32 held = PD_ADDRESS_QUOTA;

	if (pd_charge(charge & ~PD_CHARGE_HOLDING, charge & PD_CHARGE_HOLDING, 0))
		return false;
	book = pd_open_entry(&address_books, &instance);
	if (book && pd_is_audit_charge(charge))
		held = __sync_fetch_and_add(&book->entries[1], 1);
	else if (book)
		held = __sync_fetch_and_add(&book->entries[0], 1);
	if (held >= PD_ADDRESS_QUOTA)
		pd_refund_address(instance, charge);
	return held < PD_ADDRESS_QUOTA;
}

PD_INLINE bool pd_is_same_name(const struct pd_dns_name *one, const struct pd_dns_name *other)
{
	return one->digest == other->digest && one->length == other->length;
}

/* The slot of the key's address that has the name, or else a free one, or else the one that expires first.
 */
PD_FUNCTION int pd_choose_name_slot(const struct pd_learned_key *address, const struct pd_learned *told)
{
	struct pd_learned_key key;
	__u64 earliest = -1ULL;
	__u32 chosen = 0;

	if (!address || !told)
		return 0;
	key = *address;
	PD_ROLLED
	for (__u32 slot = 0; slot < PD_NAMES_AN_ADDRESS; slot++) {
		const struct pd_learned *entry;
		__u64 expires;

		key.slot = slot;
		entry = bpf_map_lookup_elem(&learned, &key);
		if (entry && pd_is_same_name(&entry->name, &told->name))
			return slot;
		expires = entry ? entry->expires ?: -1ULL : 0;
		chosen = pd_unknown(expires < earliest ? slot : chosen);
		earliest = pd_unknown(expires < earliest ? expires : earliest);
	}
	return chosen;
}

/* `told` has the charge that a new entry is to have. Returns false if the instance has no room for it. */
PD_FUNCTION int pd_store_address(const struct pd_learned_key *address, const struct pd_learned *told)
{
	const void *zeroes = pd_element(&blank, 0);
	struct pd_learned_key key;
	struct pd_learned *entry;
	bool made;

	if (!address || !told || !zeroes)
		return false;
	key = *address;
	key.slot = pd_choose_name_slot(address, told);
	entry = bpf_map_lookup_elem(&learned, &key);
	if (entry && pd_is_same_name(&entry->name, &told->name)) {
		entry->trusted |= told->trusted;
		pd_keep_until(entry, told->expires);
		return true;
	}
	if (entry)
		pd_drop_address(&key, entry);
	if (!pd_charge_address(key.instance, told->charge)) {
		pd_sweep_for_room();
		if (!pd_charge_address(key.instance, told->charge))
			return false;
	}
	/* Linux 6.1 takes no function's argument as a map's value, so the entry starts as zeroes. */
	made = !bpf_map_update_elem(&learned, &key, zeroes, BPF_NOEXIST);
	entry = bpf_map_lookup_elem(&learned, &key);
	if (!made || !entry) {
		pd_refund_address(key.instance, told->charge);
		/* Another processor has just taken the slot, most likely because it was told the same. */
		return entry != NULL;
	}
	pd_copy(&entry->name, sizeof(entry->name), pd_address(&told->name));
	entry->charge = told->charge;
	entry->trusted = told->trusted;
	PD_FENCE();
	entry->expires = told->expires;
	return true;
}

#endif
