/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The common case of a file check: plainly allowed, and not far from its mount's root. It reads only the
 * states' summaries, and never denies: any doubt goes to files.h.
 */
#ifndef PADDOCK_CORE_FAST_PATH_H
#define PADDOCK_CORE_FAST_PATH_H

#include "bpf-lsm/core/descent.h"
#include "bpf-lsm/core/outside_names.h"
#include "bpf-lsm/core/owners.h"

PD_INLINE void pd_set_position(struct pd_position *position, const struct pd_location *location)
{
	*position = (struct pd_position){
	        .flags = location->flags & PD_LOCATION_HOST_MOUNT ? PD_POSITION_HOST_MOUNT : 0};
	if (location->flags & PD_LOCATION_DEFAULT_ALLOW)
		position->settled.allowed = PD_SUMMARY_RIGHTS;
	if (location->magic == K_PROC_SUPER_MAGIC) {
		position->flags |= PD_POSITION_IN_PROC;
		/* Writing there may change another process. */
		position->settled.doubtful = PD_MAY_WRITE;
	}
	if (location->failure || location->flags & (PD_LOCATION_FOREIGN | PD_LOCATION_NO_FAST_PATH))
		position->settled.doubtful = PD_SUMMARY_RIGHTS;
	/* So that the verifier follows the rest once. */
	position->key[1] = pd_unknown(position->key[1]);
	pd_begin_position(position);
#pragma unroll
	for (__u32 view = 0; view < PD_VIEWS; view++)
		pd_place_view(position, view, &location->view[view]);
	pd_end_position(position);
}

PD_INLINE bool pd_is_same_location(const struct pd_location *one, const struct pd_location *other)
{
	__u64 difference = 0;

	for (__u32 i = 0; i < sizeof(*one) / sizeof(__u64); i++)
		difference |= ((const __u64 *)one)[i] ^ ((const __u64 *)other)[i];
	return !difference;
}

/* Turns the location into the position that takes its room, and adds that to the mount's entry in the cache.
 */
PD_FUNCTION int pd_take_position(struct pd_check *check)
{
	struct pd_cached_mount *cached;
	struct pd_location location;
	__u64 policy;

	if (!check)
		return 0;
	location = check->location;
	policy = pd_policy_of(&check->subject);
	pd_set_position(&check->position, &location);
	pd_stamp_start(policy, &check->position);
	cached = pd_cached_mount(&check->subject, check->mount);
	if (check->position.stamp == PD_UNSTAMPED || !pd_seq_try_write(&cached->sequence))
		return 0;
	if (cached->policy == policy && pd_is_same_location(&cached->location, &location))
		cached->position = check->position;
	pd_seq_write_end(&cached->sequence);
	return 0;
}

/* Sets the position to the root of the check's mount. Returns false if the mount may go by another's path. */
PD_INLINE bool pd_find_position(struct pd_check *check, const struct vfsmount *mount)
{
	bool is_root = false;

	if (pd_namespaces_have_serials()) {
		const struct mnt_namespace *namespace = pd_trusted_current()->nsproxy->mnt_ns;

		if (pd_mount_cache_find(pd_cached_mount(&check->subject, check->mount), check,
		                        pd_epoch_of(namespace), PD_TRY_FAST_PATH) &&
		    check->position.stamp)
			return true;
		is_root = pd_locate_root(check, mount, pd_trusted_current()->nsproxy->mnt_ns);
	}
	if (!is_root) {
		if (pd_outside_of_task(check))
			return false;
		pd_locate_mount(check);
	}
	pd_take_position(check);
	return true;
}

PD_INLINE bool pd_instance_plainly_allows(struct pd_check *check, const struct vfsmount *mount,
                                          const struct dentry *dentry)
{
	const struct pd_position *position = &check->position;

	PD_SAVE_STACK();
	if (!pd_find_position(check, mount) || !pd_descend(check, dentry, mount->mnt_root))
		return false;
	return position->outlook.here.allowed & check->right ||
	       (position->outlook.here.allowed_if_owned & check->right &&
	        pd_ownership(check, pd_inode_of(dentry)));
}

/* Whether every instance plainly allows the check, which is about this file. It tries at most two. */
PD_INLINE bool pd_file_fast_path(struct pd_check *check, const struct vfsmount *mount,
                                 const struct dentry *dentry)
{
	if (check->count > 2 || check->conditions & PD_RARE_CONDITIONS || check->right & ~PD_SUMMARY_RIGHTS)
		return false;
	/* A loop's count would take a register from the look at the cache. */
	return pd_instance_plainly_allows(check, mount, dentry) &&
	       (check->count == 1 ||
	        (pd_select_instance(check, 1) && pd_instance_plainly_allows(check, mount, dentry)));
}

#endif
