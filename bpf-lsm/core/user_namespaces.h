/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The user namespaces that an instance made itself. No hook tells when one is made or freed, so they go by
 * their level: all that are nested more deeply than the task that made the first. One that a launcher made
 * for the workload, as for a rootless container, is not among them.
 */
#ifndef PADDOCK_CORE_USER_NAMESPACES_H
#define PADDOCK_CORE_USER_NAMESPACES_H

#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/root_mount.h"

/* For the instance in hand. NULL unless it has made one. */
PD_INLINE const struct pd_outside *pd_outside_of(const struct pd_check *check)
{
	__u64 instance = pd_cgroup_id(pd_instance_top(&check->subject));

	return bpf_map_lookup_elem(&outsides, &instance);
}

PD_EXTENDED_FUNCTION int pd_made_namespace(const struct pd_check *check, __u32 level)
{
	const struct pd_outside *outside;

	if (!check || !level || !pd_block_has(check, PD_BLOCK_USER_NAMESPACES))
		return false;
	outside = pd_outside_of(check);
	return outside && level >= outside->level;
}

/* NULL unless the current task has its mounts in a user namespace that the instance made. */
PD_INLINE const struct pd_outside *pd_outside_of_task(const struct pd_check *check)
{
	return !PD_BASIC && pd_made_namespace(check, pd_mount_namespace_level(pd_own_namespace()))
	               ? pd_outside_of(check)
	               : NULL;
}

PD_EXTENDED_FUNCTION int pd_all_made_namespace(struct pd_check *check, __u32 level)
{
	if (PD_BASIC || !check)
		return false;
	pd_for_each_instance(check, position)
		if (!pd_made_namespace(check, level))
			return false;
	return true;
}

/* The mount namespace whose paths count for the current task, or 0 if it is gone and has lost its mounts. */
PD_EXTENDED_FUNCTION __u64 pd_judged_namespace(const struct pd_check *check)
{
	const struct pd_outside *outside = check ? pd_outside_of_task(check) : NULL;
	__u64 namespace;

	if (!outside)
		return pd_own_namespace();
	namespace = outside->mount_namespace;
	if (pd_epoch_at(namespace).serial != outside->serial)
		return 0;
	return PEEK(mount, PEEK(mnt_namespace, namespace, root), mnt_ns) == namespace ? namespace : 0;
}

/* Before making a namespace, or joining one. A matcher, which has something to say only if there is no room
 * for the note. */
PD_EXTENDED_FUNCTION int pd_note_outside(struct pd_check *check)
{
	__u64 namespace = pd_own_namespace(), instance;
	struct pd_outside outside = {
	        .mount_namespace = namespace,
	        .serial = pd_epoch_at(namespace).serial,
	        .inode = PEEK(mnt_namespace, namespace, ns.inum),
	        .level = pd_credentials_level(pd_current_credentials()) + 1,
	        .has_host_root = pd_has_host_root(),
	};
	int refusal;

	if (!check || !pd_block_has(check, PD_BLOCK_USER_NAMESPACES) ||
	    pd_made_namespace(check, outside.level - 1))
		return false;
	instance = pd_cgroup_id(pd_instance_top(&check->subject));
	if (pd_is_excused(check, instance))
		return false;
	if (pd_outside_of(check))
		refusal = 0;
	else
		refusal = pd_charge_note(check, PD_OUTSIDE_CHARGE(instance));
	if (!refusal && bpf_map_update_elem(&outsides, &instance, &outside, BPF_ANY))
		refusal = PD_BY_MAP_FULL;
	return refusal && pd_match_fail(check, refusal);
}

PD_INLINE bool pd_denies_user_namespace(struct pd_check *check)
{
	return pd_denies_number(check, PD_KERNEL, PD_KERNEL_USERNS) || pd_denies(check, pd_note_outside);
}

PD_INLINE bool pd_denies_joining(struct pd_check *check, __u32 level)
{
	pd_set_number(check, PD_KERNEL, PD_KERNEL_USERNS);
	return !PD_BASIC && level > pd_credentials_level(pd_current_credentials()) &&
	       pd_denies(check, pd_note_outside);
}

PD_INLINE int pd_match_privilege(struct pd_check *check)
{
	pd_match_key(check);
	check->match.is_own = pd_made_namespace(check, check->namespace_level) & 1;
	return true;
}

/* For a capability or an interface that reaches no further than a user namespace of this level. */
PD_INLINE bool pd_denies_privilege(struct pd_check *check, enum pd_verb verb, __u32 number, __u32 level,
                                   enum pd_path_choice choice)
{
	pd_set_number(check, verb, number);
	if (choice == PD_TRY_FAST_PATH && pd_key_fast_path(check, pd_verb_space(verb)))
		return pd_is_denied(check);
	check->namespace_level = level;
	return pd_denies(check, pd_match_privilege);
}

PD_INLINE bool pd_denies_mounting(struct pd_check *check)
{
	return pd_denies_privilege(check, PD_KERNEL, PD_KERNEL_MOUNT,
	                           pd_mount_namespace_level(pd_own_namespace()), PD_FULL_PATH);
}

#endif
