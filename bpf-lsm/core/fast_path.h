/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The common case of a file check: plainly allowed, not far from its mount's root. It never denies: any doubt
 * goes to files.h.
 */
#ifndef PADDOCK_CORE_FAST_PATH_H
#define PADDOCK_CORE_FAST_PATH_H

#include "bpf-lsm/core/descent.h"
#include "bpf-lsm/core/files.h"
#include "bpf-lsm/core/root_mount.h"

/* Each costs the verifier a copy of the descent. */
#define PD_FAST_INSTANCES 2

/* Drops the views in which nothing beneath can matter. */
PD_INLINE void pd_narrow_views(struct pd_check *check)
{
	struct pd_state *view = check->place.view;
	__u32 reach = PD_INFO(0, 0, check->right, 0);

	if (check->place.flags & PD_PLACE_HOST_MOUNT)
		reach = PD_INFO(0, 0, 0, check->right);
	if (!(view[PD_VIEW_HOST].info & reach))
		view[PD_VIEW_HOST].transitions = 0;
	if (check->place.flags & PD_PLACE_DEFAULT_ALLOW && !(view[PD_VIEW_VISIBLE].info & reach))
		view[PD_VIEW_VISIBLE].transitions = 0;
}

PD_INLINE bool pd_place_allows(const struct pd_check *check, const struct dentry *dentry)
{
	const struct pd_state *view = check->place.view;
	union {
		struct pd_summary parts;
		__u32 whole;
	} summary;

	summary.whole = *(const __u32 *)&view[0].summary | *(const __u32 *)&view[1].summary |
	                *(const __u32 *)&view[2].summary;
	if (check->right & (check->place.flags & PD_PLACE_HOST_MOUNT ? summary.parts.doubtful_if_host_mount
	                                                             : summary.parts.doubtful))
		return false;
	return summary.parts.allowed & check->right || check->place.flags & PD_PLACE_DEFAULT_ALLOW ||
	       (summary.parts.allowed_if_owned & check->right && pd_ownership(check, pd_inode_of(dentry)));
}

/* Returns false unless the mount is in the caller's namespace, and its place is known or plain. */
PD_INLINE bool pd_locate_soon(struct pd_check *check, const struct vfsmount *mount)
{
	const struct mnt_namespace *namespace = pd_current()->nsproxy->mnt_ns;
	struct pd_known_mount *known = pd_known_mount(&check->subject, check->mount);

	if (!HAS(mnt_namespace, seq) || !known)
		return false;
	PD_REREAD();
	return pd_recall_place(known, &check->survey, check->mount,
	                       (struct pd_epoch){namespace->seq, namespace->event}) ||
	       pd_locate_root(check, mount);
}

/* After pd_ask_file(). */
PD_INLINE bool pd_plainly_allowed(struct pd_check *check, const struct vfsmount *mount,
                                  const struct dentry *dentry)
{
	if (check->count > PD_FAST_INSTANCES || check->conditions & PD_IF_SET_ID)
		return false;
	PD_ROLLED
	for (__u32 position = 1;; position++) {
		PD_REREAD();
		if (!pd_locate_soon(check, mount))
			pd_locate(&check->survey, check->mount);
		if (check->place.failure || check->place.flags & (PD_PLACE_FOREIGN | PD_PLACE_UNUSUAL))
			return false;
		if (check->right == PD_MAY_WRITE && check->place.magic == K_PROC_SUPER_MAGIC)
			return false;
		pd_narrow_views(check);
		if (!pd_descend(check, dentry, mount->mnt_root) || !pd_place_allows(check, dentry))
			return false;
		if (position >= check->count)
			return true;
		if (position == PD_FAST_INSTANCES || !pd_turn_to(check, position))
			return false;
	}
}

#endif
