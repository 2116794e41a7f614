/* SPDX-License-Identifier: GPL-2.0-only */
/* The pod that an instance is a container of. The engines keep a pod's containers in one cgroup, named after
 * it. */
#ifndef PADDOCK_CORE_PODS_H
#define PADDOCK_CORE_PODS_H

#include "bpf-lsm/core/check.h"

#define PD_LONGEST_POD_NAME 127
#define PD_SLICE ".slice"
/* The kubelet writes `pod` and a UID, which for a static pod has no dashes. podman writes `pod_` and an ID.
 */
#define PD_UID_LENGTH 36
#define PD_STATIC_UID_LENGTH 32
#define PD_PODMAN_ID_LENGTH 64

/* The four bytes that start so far before the end of a name, or 0. */
PD_INLINE __u32 pd_bytes_from_end(__u64 name, long length, long distance)
{
	return length < distance ? 0 : pd_peek(name + length - distance, sizeof(__u32));
}

PD_INLINE bool pd_is_pod_name(__u64 name, long length)
{
	const __u32 pod = PD_FOUR_BYTES("pod"), three_bytes = 0xffffff;

	return (pd_bytes_from_end(name, length, 3 + PD_UID_LENGTH) & three_bytes) == pod ||
	       (pd_bytes_from_end(name, length, 3 + PD_STATIC_UID_LENGTH) & three_bytes) == pod ||
	       pd_bytes_from_end(name, length, 4 + PD_PODMAN_ID_LENGTH) == PD_FOUR_BYTES("pod_");
}

/* For the instance in hand: the pod's cgroup, or 0. */
PD_FUNCTION __u64 pd_pod_of(const struct pd_check *check)
{
	char text[PD_LONGEST_POD_NAME + 1];
	__u32 level = check ? PD_INSTANCE_LEVEL(check->subject.instance) : 0;
	__u64 parent, name;
	long length;

	if (level < 2)
		return 0;
	parent = pd_ancestor(check->subject.cgroup, level - 1);
	name = pd_cgroup_name(parent);
	length = pd_copy_text(text, PD_LONGEST_POD_NAME, name) - 1;
	if (pd_bytes_from_end(name, length, sizeof(PD_SLICE) - 1) == PD_FOUR_BYTES(PD_SLICE))
		length -= sizeof(PD_SLICE) - 1;
	if (pd_is_pod_name(name, length))
		return parent;
	/* Without systemd, podman writes the ID alone. */
	pd_copy_text(text, PD_LONGEST_POD_NAME, pd_cgroup_name(pd_ancestor(parent, level - 2)));
	return length == PD_PODMAN_ID_LENGTH && PD_IS_TEXT(text, "libpod_parent") ? parent : 0;
}

/* The same, if the instance's rules tell its pod from other strangers. */
PD_INLINE __u64 pd_known_pod(const struct pd_check *check)
{
	return pd_block_has(check, PD_BLOCK_KNOWS_PODS) ? pd_pod_of(check) : 0;
}

#endif
