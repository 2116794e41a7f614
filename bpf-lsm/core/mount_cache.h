/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Remembers where mounts stand. An entry holds until the policy changes, a mount changes in the same
 * namespace, or a directory above the mount's root is renamed. What other tenants do leaves it alone.
 */
#ifndef PADDOCK_CORE_MOUNT_CACHE_H
#define PADDOCK_CORE_MOUNT_CACHE_H

#include "bpf-lsm/core/mounts.h"

#define PD_KNOWN_MOUNT_BITS 11
#define PD_MAX_WATCHED 16

/* One state of one mount namespace. A mount cannot move, leave or be freed without changing it. */
struct pd_epoch {
	__u64 serial;
	__u64 event;
};

struct pd_known_mount {
	__u64 sequence;
	__u64 mount;
	__u64 policy; /* generation and block */
	struct pd_epoch epoch;
	struct pd_place place;
	__u32 renames; /* the kernel's count, when the watched dentries were last seen unchanged */
	__u32 watched_count;
	__u64 watched_sum;             /* of their sequence numbers, which only grow */
	__u64 watched[PD_MAX_WATCHED]; /* the mount keeps them alive */
};

PRIVATE_ARRAY(known_mounts, struct pd_known_mount, 1 << PD_KNOWN_MOUNT_BITS);

/* One of the kernel's sequence locks. Odd while it is held, or if its address is unknown. */
PD_INLINE __u32 pd_lock_count(__u64 address)
{
	__u32 count;

	return bpf_probe_read_kernel(&count, sizeof(count), (void *)address) ? 1 : count;
}

PD_INLINE __u32 pd_rename_count(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live ? pd_lock_count(live->rename_lock) : 1;
}

PD_INLINE __u32 pd_mount_count(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live ? pd_lock_count(live->mount_lock) : 1;
}

PD_INLINE __u64 pd_policy_of(const struct pd_subject *subject)
{
	return (__u64)subject->generation << 32 | PD_INSTANCE_BLOCK(subject->instance);
}

PD_INLINE struct pd_known_mount *pd_known_mount(const struct pd_subject *subject, __u64 mount)
{
	__u64 hash = (mount + PD_INSTANCE_BLOCK(subject->instance)) * PD_MIX;

	return pd_element(&known_mounts, hash >> (64 - PD_KNOWN_MOUNT_BITS));
}

PD_INLINE __u32 pd_dentry_sequence(__u64 dentry)
{
	return PEEK(dentry, dentry, d_seq.seqcount.sequence);
}

/* After a rename somewhere on the host: whether it was not one of these, and the entry still holds. */
PD_FUNCTION int pd_watched_unchanged(struct pd_known_mount *known, __u32 renames, __u64 begun)
{
	__u64 sum = 0;

	if (!known)
		return false;
	PD_ROLLED
	for (__u32 i = 0; i < PD_MAX_WATCHED && i < known->watched_count; i++)
		sum += pd_dentry_sequence(known->watched[i]);
	if (sum != known->watched_sum || !pd_read_holds(&known->sequence, begun))
		return false;
	if (__sync_val_compare_and_swap(&known->sequence, begun, begun + 1) == begun) {
		known->renames = renames;
		pd_write_end(&known->sequence);
	}
	return true;
}

/* `epoch` is that of the namespace which the mount is taken to be in. */
PD_INLINE bool pd_recall_place(struct pd_known_mount *known, struct pd_survey *survey, __u64 mount,
                               struct pd_epoch epoch)
{
	__u64 begun = pd_read_begin(&known->sequence);
	__u32 renames;

	if (known->mount != mount || known->policy != pd_policy_of(&survey->subject) ||
	    known->epoch.serial != epoch.serial || known->epoch.event != epoch.event)
		return false;
	survey->place = known->place;
	if (known->watched_count) {
		renames = pd_rename_count();
		if (renames & 1 || renames != known->renames)
			return pd_watched_unchanged(known, renames, begun);
	}
	return pd_read_holds(&known->sequence, begun);
}

/*
 * Lists each dentry from the mount's root, and from each mount point above, to the root of its file system.
 * Returns false if there are too many, or one is being renamed.
 */
PD_INLINE bool pd_watch(struct pd_known_mount *known, __u64 mount)
{
	__u64 dentry = pd_mount_root(mount);

	known->watched_sum = known->watched_count = 0;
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
		count = READ_ONCE(known->watched_count);
		PD_OPAQUE(count);
		if (sequence & 1 || count >= PD_MAX_WATCHED)
			break;
		known->watched[count] = dentry;
		known->watched_count = count + 1;
		known->watched_sum += sequence;
		dentry = parent;
	}
	return false;
}

PD_INLINE struct pd_epoch pd_epoch_at(__u64 namespace)
{
	if (!HAS(mnt_namespace, seq))
		return (struct pd_epoch){0};
	return (struct pd_epoch){PEEK(mnt_namespace, namespace, seq), PEEK(mnt_namespace, namespace, event)};
}

/* Empties the entry, to be finished with pd_write_end(). Returns false if another task is writing it. */
PD_INLINE bool pd_claim_known_mount(struct pd_known_mount *known, const struct pd_subject *subject,
                                    struct pd_epoch epoch)
{
	if (!pd_write_begin(&known->sequence))
		return false;
	known->mount = 0;
	known->policy = pd_policy_of(subject);
	known->epoch = epoch;
	return true;
}

/* The mount count, with this above it when the entry is claimed for writing. */
#define PD_CLAIMED (1ULL << 32)
#define PD_RECALLED (1ULL << 33)

/* Recalls the place, or else notes all that it depends on. That comes first, so that no change is missed. */
PD_FUNCTION __u64 pd_begin_locating(struct pd_survey *survey, __u64 mount)
{
	__u32 mounts = pd_mount_count();
	struct pd_epoch epoch = pd_epoch_at(PEEK(mount, mount, mnt_ns));
	struct pd_known_mount *known;

	/* Detached mounts have no namespace, and anonymous namespaces no serial. */
	known = survey && epoch.serial ? pd_known_mount(&survey->subject, mount) : NULL;
	if (!known)
		return 0;
	if (pd_recall_place(known, survey, mount, epoch))
		return PD_RECALLED;
	if (mounts & 1 || !pd_claim_known_mount(known, &survey->subject, epoch))
		return 0;
	known->renames = pd_rename_count();
	/* With too many to watch, the sum never matches, and any rename ends the entry. */
	if (!pd_watch(known, mount)) {
		known->watched_count = 1;
		known->watched_sum = -1;
	}
	return PD_CLAIMED | mounts;
}

/* Remembers the place, and then adds what depends on who is looking. */
PD_FUNCTION int pd_end_locating(struct pd_survey *survey, __u64 mount, __u64 begun)
{
	__u64 namespace = PEEK(mount, mount, mnt_ns);
	struct pd_known_mount *known;

	if (!survey)
		return 0;
	known = begun & PD_CLAIMED ? pd_known_mount(&survey->subject, mount) : NULL;
	if (known) {
		known->place = survey->place;
		/* An unmount changes the epoch just before it changes the mount. */
		if (!survey->place.failure && pd_mount_count() == (__u32)begun)
			known->mount = mount;
		pd_write_end(&known->sequence);
	}
	if (survey->place.flags & PD_PLACE_ROOT && pd_mount_root(mount) == pd_host_root())
		survey->place.flags |= PD_PLACE_HOST_ROOT;
	/* An exiting task has no namespace either. */
	if (!namespace || namespace != (__u64)pd_current()->nsproxy->mnt_ns)
		survey->place.flags |= PD_PLACE_FOREIGN;
	return 0;
}

PD_INLINE void pd_locate(struct pd_survey *survey, __u64 mount)
{
	__u64 begun = pd_begin_locating(survey, mount);

	if (!(begun & PD_RECALLED))
		pd_survey_mount(pd_instance_table(&survey->subject), &survey->place, mount);
	pd_end_locating(survey, mount, begun);
}

#endif
