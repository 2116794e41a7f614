/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps each tenant to its share of the maps that all share, so that none can take what a neighbour needs.
 * Every entry is charged to a tenant when it is made, and refunded when it goes. abi/state.h has the shares'
 * sizes.
 */
#ifndef PADDOCK_CORE_TENANTS_H
#define PADDOCK_CORE_TENANTS_H

#include "bpf-lsm/core/check.h"

#define PD_BLANK_SIZE 2048

/* Zeroes for new entries, which the stack has no room for. */
struct pd_blank {
	char bytes[PD_BLANK_SIZE];
};

PRIVATE_ARRAY(blank, struct pd_blank, 1);

/* Makes an entry of zeroes unless there is one. Returns the entry, or NULL if there is no room. */
PD_INLINE void *pd_open_entry(void *map, const __u64 *key)
{
	void *entry = bpf_map_lookup_elem(map, key);
	const void *zeroes = entry ? NULL : pd_element(&blank, 0);

	if (!zeroes)
		return entry;
	bpf_map_update_elem(map, key, zeroes, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, key);
}

/* systemd makes a user's sessions on request, as root, in /user.slice/user-UID.slice. */
#define PD_USER_SLICE_LEVEL 2

PD_INLINE bool pd_is_in_user_slices(__u64 cgroup)
{
	char name[16] = {0};

	pd_copy_text(name, sizeof(name) - 1, pd_cgroup_name(pd_ancestor(cgroup, 1)));
	return PD_IS_TEXT(name, "user.slice");
}

PD_INLINE __u32 pd_tenant_level(__u64 cgroup, __u32 instance)
{
	__u32 level = PD_INSTANCE_LEVEL(instance);

	return level > PD_USER_SLICE_LEVEL && pd_is_in_user_slices(cgroup) ? PD_USER_SLICE_LEVEL : level;
}

/* The kernel's hash covers the whole name, but is the same for `al` and `ba`. So the start goes in too. */
PD_INLINE __u64 pd_mix_name(__u64 digest, __u64 node)
{
	__u64 start[6] = {0};

	pd_copy_text(start, sizeof(start) - 1, PEEK(kernfs_node, node, name));
	for (__u32 i = 0; i < sizeof(start) / sizeof(*start); i++)
		digest = pd_mix(digest, start[i]);
	return pd_mix(digest, PEEK(kernfs_node, node, hash));
}

/*
 * Returns the key of the tenant for which a cgroup's instance stands, having made its share if there is room.
 *
 * The search stops at a cgroup above the instance that a user owns, since that user can make any number
 * beneath it. The instance's own owner says nothing: runtimes give many containers the same one. No tenant
 * chooses the names in its own path, so its digest needs no key.
 */
PD_FUNCTION __u64 pd_open_share_of(__u64 cgroup, __u32 instance)
{
	__u64 digest = 0, node = 0, uid = 0, levels, tenant;
	struct pd_share *share;

	/* Hidden here so that the ways to the loop merge, and below so that its turns do. */
	levels = pd_unknown(pd_tenant_level(cgroup, instance));
	PD_ROLLED
	for (__u32 level = 1; level <= PD_MAX_LEVELS; level++) {
		node = PEEK(cgroup, pd_ancestor(cgroup, level), kn);
		digest = pd_mix_name(digest, node);
		if (level >= pd_unknown(levels) || (uid = pd_cgroup_owner(node)))
			break;
	}
	tenant = (uid ?: digest | 1ULL << 32) * (PD_CHARGE_HOLDING + 1);
	share = pd_open_entry(&shares, &tenant);
	if (share) {
		share->cgroup = PEEK(kernfs_node, node, id);
		share->uid = uid;
	}
	return tenant;
}

PD_INLINE __u64 pd_open_share(const struct pd_check *check)
{
	return pd_open_share_of(check->subject.cgroup, PD_TENANT_INSTANCE(check->tenant));
}

PD_INLINE struct pd_share *pd_share_of(__u64 tenant)
{
	return bpf_map_lookup_elem(&shares, &tenant);
}

/*
 * Takes one from what the tenant holds, and drops a share that holds nothing. A charge made in that instant
 * is lost, so its refund finds nothing to take.
 */
PD_INLINE void pd_give_back(__u64 tenant, __u32 holding)
{
	struct pd_share *share = pd_share_of(tenant);
	__u32 held = 0;

	if (!share)
		return;
	if (!__sync_fetch_and_add(&share->held[holding % PD_HOLDINGS], -1))
		__sync_fetch_and_add(&share->held[holding % PD_HOLDINGS], 1);
	for (int i = 0; i < PD_HOLDINGS; i++)
		held |= share->held[i];
	if (!held && tenant != PD_ALL_TENANTS)
		bpf_map_delete_elem(&shares, &tenant);
}

_Static_assert(!(PD_HOLDINGS & (PD_HOLDINGS - 1)), "the verifier bounds a remainder only if it is a mask");

PD_INLINE void pd_repay(__u64 charge)
{
	pd_give_back(charge & ~PD_CHARGE_HOLDING, charge & PD_CHARGE_HOLDING);
	pd_give_back(PD_ALL_TENANTS, charge & PD_CHARGE_HOLDING);
}

/* For an entry that is gone. One that an earlier layout made was never charged. */
PD_FUNCTION int pd_refund(__u64 key)
{
	const __u64 *stored = bpf_map_lookup_elem(&charges, &key);
	__u64 charge = stored ? *stored : 0;

	if (!stored || bpf_map_delete_elem(&charges, &key))
		return 0;
	pd_repay(charge);
	return 0;
}

/*
 * Before making the entry with this key, which has no charge yet. Returns 0, or the enum pd_reason why not.
 * With a key of 0 the entry holds its own charge, and its owner calls pd_repay().
 */
PD_INLINE int pd_charge(__u64 tenant, __u32 holding, __u64 key)
{
	/* A refund in another task may just have dropped the share. */
	struct pd_share *share = pd_open_entry(&shares, &tenant), *all = pd_share_of(PD_ALL_TENANTS);
	__u64 charge = tenant | holding;
	int refusal = PD_BY_MAP_FULL;
	__u32 held, total;

	if (!share || !all)
		return refusal;
	held = __sync_fetch_and_add(&share->held[holding % PD_HOLDINGS], 1);
	total = __sync_fetch_and_add(&all->held[holding % PD_HOLDINGS], 1);
	if (held >= pd_share_limit(holding, total)) {
		__sync_fetch_and_add(&share->refused, 1);
		refusal = PD_BY_OVER_SHARE;
	} else if (!key || !bpf_map_update_elem(&charges, &key, &charge, BPF_NOEXIST)) {
		return 0;
	}
	__sync_fetch_and_add(&share->held[holding % PD_HOLDINGS], -1);
	__sync_fetch_and_add(&all->held[holding % PD_HOLDINGS], -1);
	return refusal;
}

/* Removes a note, if there is one. */
PD_INLINE void pd_forget_note(void *map, __u64 key)
{
	if (!bpf_map_delete_elem(map, &key))
		pd_refund(key);
}

/* A note holds no reference, so the memory may be anything by now. */
PD_INLINE bool pd_is_closed(__u64 file)
{
	__u64 file_system = PEEK(dentry, PEEK(file, file, f_path.dentry), d_sb);

	/* Such memory can have any count, and from 6.13 on even a count of zero means one reference. */
	if (!file_system || file_system != PEEK(vfsmount, PEEK(file, file, f_path.mnt), mnt_sb))
		return true;
	if (HAS(file___counted, f_count))
		return !PEEK(file___counted, file, f_count.counter);
	return (__s64)PEEK(file___referenced, file, f_ref.refcnt.counter) < 0;
}

/* An open file may be about to get its owner, so having none is not enough. */
static long pd_sweep_sender(void *map, const __u64 *file, const struct pd_sender *sender, void *unused)
{
	if (pd_is_closed(*file))
		pd_forget_note(map, *file);
	return 0;
}

/* Nothing runs when a file is closed, so the notes in `signal_senders` go only when room is wanted. */
PD_INLINE void pd_sweep_senders(void)
{
	bpf_for_each_map_elem(&signal_senders, pd_sweep_sender, NULL, 0);
}

/* So that a tenant that is gone does not seem to hold its share. With few notes it is not worth the time. */
PD_INLINE void pd_sweep_if_many_notes(void)
{
	const struct pd_share *all = pd_share_of(PD_ALL_TENANTS);

	if (all && (all->held[PD_HOLDS_NOTES] > PD_NOTES_POOL / 8 ||
	            all->held[PD_HOLDS_AUDIT_NOTES] > PD_AUDIT_NOTES_POOL / 8))
		pd_sweep_senders();
}

PD_INLINE bool pd_is_at_share(__u64 tenant, __u32 holding)
{
	const struct pd_share *share = pd_share_of(tenant), *all = pd_share_of(PD_ALL_TENANTS);

	return share && all &&
	       share->held[holding % PD_HOLDINGS] >=
	               pd_share_limit(holding, all->held[holding % PD_HOLDINGS]);
}

/* As pd_charge(), for a note. An earlier object may have left a charge at the same key. */
PD_FUNCTION int pd_charge_note(const struct pd_check *check, __u64 key)
{
	const __u64 *earlier = bpf_map_lookup_elem(&charges, &key);
	__u32 holding;
	__u64 tenant;

	if (!check)
		return PD_BY_UNREADABLE;
	holding = pd_all_only_audit(check) ? PD_HOLDS_AUDIT_NOTES : PD_HOLDS_NOTES;
	tenant = pd_open_share(check);
	if (earlier && *earlier == (tenant | holding))
		return 0;
	pd_refund(key);
	if (pd_is_at_share(tenant, holding))
		pd_sweep_senders();
	/* Those refunds may have dropped the share. */
	return pd_charge(pd_open_share(check), holding, key);
}

/* After pd_charge_note(). Returns 0, or PD_BY_MAP_FULL having refunded it. */
PD_INLINE int pd_store_note(void *map, __u64 key, const void *value)
{
	if (value && !bpf_map_update_elem(map, &key, value, BPF_ANY))
		return 0;
	pd_refund(key);
	return PD_BY_MAP_FULL;
}

#endif
