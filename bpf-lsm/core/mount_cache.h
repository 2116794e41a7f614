/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Caches where mounts are. An entry holds until the policy changes, a mount changes in the same
 * namespace, or a directory above the mount's root is renamed. What other tenants do leaves it alone.
 */
#ifndef PADDOCK_CORE_MOUNT_CACHE_H
#define PADDOCK_CORE_MOUNT_CACHE_H

#include "bpf-lsm/core/broad_mounts.h"

#define PD_MOUNT_CACHE_BITS 11
#define PD_MAX_WATCHED 16

/* One state of one mount namespace. A mount cannot move, leave or be freed without changing it. */
struct pd_epoch {
	__u64 serial;
	__u64 event;
};

struct pd_cached_mount {
	__u64 sequence;
	__u64 mount;
	__u64 policy; /* generation and block */
	struct pd_epoch epoch;
	/* If the location depends on the host's mounts too: where its namespace counts events, and the count.
	 */
	__u64 host_event_address, host_event;
	struct pd_location location;
	struct pd_position position; /* its stamp is 0 until a fast path has worked it out */
	__u16 depends_on_names;
	__u16 watched_count;
	__u32 renames; /* the kernel's count of them, when the watched dentries were last seen unchanged */
	__u64 watched_sum; /* of their sequence numbers, which only grow */
	/* The addresses of those numbers, and then 0. The mount keeps them alive. */
	__u64 watched[PD_MAX_WATCHED + 1];
};

/* In place of a sum: not all could be watched, so any rename on the host ends the entry. */
#define PD_UNWATCHED (1ULL << 63)

static struct pd_cached_mount mount_cache[1 << PD_MOUNT_CACHE_BITS];

PD_INLINE struct pd_cached_mount *pd_cached_mount(const struct pd_subject *subject, __u64 mount)
{
	return PD_ENTRY(mount_cache, (mount + (pd_policy_of(subject) >> 32)) * PD_MIX);
}

/* After a rename somewhere on the host: whether it was not one of these, and the entry still holds. */
PD_INLINE bool pd_watched_unchanged(struct pd_cached_mount *cached, __u32 renames, __u64 begun)
{
	/* On the stack, so that the sum gets its register. */
	volatile __u64 sequence = begun;
	__u64 sum = cached->watched_sum;

#pragma unroll
	for (int i = 0; i < PD_MAX_WATCHED; i++) {
		if (!cached->watched[i])
			break;
		sum -= pd_peek(cached->watched[i], sizeof(__u32));
	}
	if (sum || !pd_seq_read_is_valid(&cached->sequence, sequence))
		return false;
	/* No claim is needed: if the entry is another mount's by now, that saw this count or a later one. */
	WRITE_ONCE(cached->renames, renames);
	return true;
}

/*
 * On a hit, sets the location, or for the fast path the position. `epoch` is that of the namespace which the
 * mount is taken to be in.
 */
PD_INLINE bool pd_mount_cache_find(struct pd_cached_mount *cached, struct pd_check *check,
                                   struct pd_epoch epoch, enum pd_path_choice choice)
{
	__u64 begun = pd_seq_read_begin(&cached->sequence);
	__u32 renames;

	if (cached->mount != check->mount || cached->policy != pd_policy_of(&check->subject) ||
	    cached->epoch.serial != epoch.serial || cached->epoch.event != epoch.event)
		return false;
	if (cached->host_event_address &&
	    pd_peek(cached->host_event_address, sizeof(__u64)) != cached->host_event)
		return false;
	if (choice == PD_TRY_FAST_PATH)
		check->position = cached->position;
	else
		check->location = cached->location;
	if (cached->depends_on_names) {
		renames = pd_lock_count(live.rename_lock);
		if (renames & 1 || renames != cached->renames)
			return pd_watched_unchanged(cached, renames, begun);
	}
	return pd_seq_read_is_valid(&cached->sequence, begun);
}

/*
 * Lists each dentry from the mount's root, and from each mount point above, to the root of its file system.
 * Returns false if there are too many, or one is being renamed.
 */
PD_INLINE bool pd_watch(struct pd_cached_mount *cached, __u64 mount)
{
	__u64 dentry = pd_mount_root(mount);

	PD_ROLLED
	for (int hops = 0; hops < PD_MAX_WATCHED + PD_MAX_NESTED_MOUNTS; hops++) {
		__u64 sequence = pd_dentry_sequence(dentry), parent = PEEK(dentry, dentry, d_parent), count;

		if (parent == dentry) {
			parent = PEEK(mount, mount, mnt_parent);
			if (parent == mount)
				return true;
			dentry = PEEK(mount, mount, mnt_mountpoint);
			mount = parent;
			continue;
		}
		count = READ_ONCE(cached->watched_count);
		PD_CHECKED_HERE(count);
		if (sequence & 1 || count >= PD_MAX_WATCHED)
			break;
		cached->watched[count] = dentry + OFFSET(dentry, d_seq.seqcount.sequence);
		cached->watched[count + 1] = 0;
		cached->watched_count = count + 1;
		cached->watched_sum += sequence;
		dentry = parent;
	}
	return false;
}

/* Without one the cache is off. */
PD_INLINE bool pd_namespaces_have_serials(void)
{
	return HAS(mnt_namespace, seq) || HAS(mnt_namespace___numbered, ns.ns_id);
}

/* For a task's namespace, on a kernel that has serials. */
PD_INLINE struct pd_epoch pd_epoch_of(const struct mnt_namespace *namespace)
{
	__u64 serial;

	if (HAS(mnt_namespace, seq)) {
		serial = namespace->seq;
		/* Otherwise clang merges the two loads, and works their address out at run time. */
		barrier_var(serial);
	} else {
		serial = ((const struct mnt_namespace___numbered *)namespace)->ns.ns_id;
	}
	return (struct pd_epoch){serial, READ_ONCE(namespace->event)};
}

/* For any mount's. A serial of 0 means that it has no epoch. */
PD_INLINE struct pd_epoch pd_epoch_at(__u64 namespace)
{
	struct pd_epoch epoch = {.event = PEEK(mnt_namespace, namespace, event)};

	if (HAS(mnt_namespace, seq))
		epoch.serial = PEEK(mnt_namespace, namespace, seq);
	else if (HAS(mnt_namespace___numbered, ns.ns_id))
		epoch.serial = PEEK(mnt_namespace___numbered, namespace, ns.ns_id);
	/* Anonymous ones had no serial until the kernel gave them this flag. Their events are not counted. */
	if (HAS(mnt_namespace___numbered, is_anon) && PEEK(mnt_namespace___numbered, namespace, is_anon))
		epoch.serial = 0;
	return epoch;
}

/* Empties the entry, to be finished with pd_seq_write_end(). Returns false if another task is writing it. */
PD_INLINE bool pd_mount_cache_claim(struct pd_cached_mount *cached, const struct pd_subject *subject,
                                    struct pd_epoch epoch)
{
	if (!pd_seq_try_write(&cached->sequence))
		return false;
	cached->mount = cached->position.stamp = 0;
	cached->policy = pd_policy_of(subject);
	cached->epoch = epoch;
	cached->watched_sum = cached->watched_count = cached->watched[0] = 0;
	cached->host_event_address = cached->depends_on_names = 0;
	return true;
}

/* What pd_begin_locating() returns: one of these, or neither. Beneath the first is the mount lock's count. */
#define PD_ENTRY_CLAIMED (1ULL << 32)
#define PD_CACHE_HIT (1ULL << 33)
/* Added to that afterwards. */
#define PD_SEARCHED_HOST (1ULL << 34)

/* On a miss, notes all that the location depends on. That comes before the walk, so that no change is missed.
 */
PD_FUNCTION __u64 pd_begin_locating(struct pd_check *check)
{
	__u32 mounts = pd_mount_count();
	struct pd_cached_mount *cached;
	struct pd_epoch epoch;
	__u64 namespace;

	if (!check)
		return 0;
	namespace = PEEK(mount, check->mount, mnt_ns);
	/* An entry made from afar has the paths inside, which the instance that made the namespace must not
	 * find. */
	if (namespace != pd_own_namespace() && pd_mount_namespace_level(namespace))
		return 0;
	epoch = pd_epoch_at(namespace);
	/* Detached mounts have no namespace, and anonymous namespaces no epoch. */
	cached = epoch.serial ? pd_cached_mount(&check->subject, check->mount) : NULL;
	if (!cached)
		return 0;
	if (pd_mount_cache_find(cached, check, epoch, PD_FULL_PATH))
		return PD_CACHE_HIT;
	if (mounts & 1 || !live.rename_lock || !pd_mount_cache_claim(cached, &check->subject, epoch))
		return 0;
	cached->renames = pd_lock_count(live.rename_lock);
	if (!pd_watch(cached, check->mount))
		cached->watched_sum = PD_UNWATCHED;
	cached->depends_on_names = cached->watched_count || cached->watched_sum;
	return PD_ENTRY_CLAIMED | mounts;
}

/* Caches the location, and then adds what depends on who is looking. */
PD_FUNCTION int pd_end_locating(struct pd_check *check, __u64 begun)
{
	struct pd_cached_mount *cached;
	__u64 namespace;

	if (!check)
		return 0;
	namespace = PEEK(mount, check->mount, mnt_ns);
	cached = begun & PD_ENTRY_CLAIMED ? pd_cached_mount(&check->subject, check->mount) : NULL;
	if (cached) {
		cached->location = check->location;
		if (begun & PD_SEARCHED_HOST && namespace != pd_host_namespace()) {
			cached->host_event_address = pd_host_namespace() + OFFSET(mnt_namespace, event);
			cached->host_event = pd_peek(cached->host_event_address, sizeof(__u64));
		}
		/* An unmount changes the epoch just before it changes the mount. */
		if (!check->location.failure && pd_mount_count() == (__u32)begun)
			cached->mount = check->mount;
		pd_seq_write_end(&cached->sequence);
	}
	if (check->location.flags & PD_LOCATION_ROOT && pd_mount_root(check->mount) == pd_host_root())
		check->location.flags |= PD_LOCATION_HOST_ROOT;
	/* An exiting task has no namespace either. */
	if (!namespace || namespace != (__u64)pd_current()->nsproxy->mnt_ns)
		check->location.flags |= PD_LOCATION_FOREIGN;
	return 0;
}

/* Sets the location to the root of the check's mount. Calls in a row take less stack than nested ones.
 */
PD_INLINE void pd_locate_mount(struct pd_check *check)
{
	__u64 begun = pd_begin_locating(check);

	if (!(begun & PD_CACHE_HIT)) {
		int search =
		        pd_walk_to_mount(pd_instance_table(&check->subject), &check->location, check->mount);

		if ((search & ~PD_NESTED_MOUNT) != PD_NO_SEARCH) {
			pd_search_host(check, search & ~PD_NESTED_MOUNT);
			begun |= PD_SEARCHED_HOST;
		}
		if (pd_may_be_broad(&check->location, search & PD_NESTED_MOUNT))
			begun |= (__u64)(pd_note_breadth(check) & 1) * PD_SEARCHED_HOST;
	}
	pd_end_locating(check, begun);
}

#endif
