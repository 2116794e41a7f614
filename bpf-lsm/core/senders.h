/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * SIGIO is sent from interrupts, on behalf of whoever set it up. So a confined task's set-up is noted by
 * file. A hook on every close would tax the host; instead an outsider's set-up drops the note, and closed
 * files are swept out when room is short.
 */
#ifndef PADDOCK_CORE_SENDERS_H
#define PADDOCK_CORE_SENDERS_H

#include "bpf-lsm/core/peers.h"

/* Returns 0, or the enum pd_reason why not. */
PD_FUNCTION int pd_store_sender(const struct pd_check *check, __u64 file)
{
	struct pd_sender sender, *noted;

	if (!check)
		return PD_BY_UNREADABLE;
	sender.cgroup = pd_ancestor(check->subject.cgroup, check->sender_level);
	sender.cgroup_id = pd_cgroup_id(sender.cgroup);
	sender.boundary = check->sender_boundary;
	noted = bpf_map_lookup_elem(&signal_senders, &file);
	/* Replacing an entry allocates, which could fail after the hook before this one has passed. */
	if (noted) {
		*noted = sender;
		return pd_charge_note(check, file);
	}
	return pd_charge_note(check, file) ?: pd_store_note(&signal_senders, file, &sender);
}

PD_FUNCTION int pd_consider_sender(struct pd_check *check)
{
	if (!check)
		return 0;
	/* Its cgroup's removal must not end a signal that the enforcing ones allow. */
	if (pd_only_audits(check) && !pd_all_only_audit(check))
		return 0;
	if (PD_INSTANCE_LEVEL(check->subject.instance) > check->sender_level)
		check->sender_level = PD_INSTANCE_LEVEL(check->subject.instance);
	if (!pd_block_has(check, PD_BLOCK_AUDIT_MODE))
		check->sender_boundary = pd_boundary_of(&check->subject);
	return 0;
}

/* Notes the innermost instance's top cgroup, which outlasts the task's own. Returns as pd_note_maker(). */
PD_INLINE bool pd_note_sender(struct pd_check *check, __u64 file)
{
	pd_for_each_instance(check, position)
		pd_consider_sender(check);
	check->refusal = pd_store_sender(check, file);
	return !check->refusal;
}

PD_INLINE void pd_forget_sender(__u64 file)
{
	pd_forget_note(&signal_senders, file);
}

/* Denies only if the sender cannot be noted. */
PD_INLINE bool pd_denies_signal_setup(struct pd_check *check, const struct file *file)
{
	/* An outsider would leave the note as it is. If the call sets the owner, the next hook notes that. */
	if (pd_all_only_audit(check) || pd_note_sender(check, pd_address(file)))
		return false;
	pd_set_verb(check, PD_SIGNAL, PD_KIND_PEER);
	check->peer_type = PD_PEER_UNKNOWN;
	return pd_denies(check, pd_match_refusal);
}

/* The instance is gone, and with it any way to tell which rules applied. That is counted, but has no record.
 */
PD_INLINE bool pd_denies_for_the_dead(__u64 boundary)
{
	if (!bpf_map_lookup_elem(&counters, &boundary))
		return false;
	pd_count(&(struct pd_logging){.boundary = boundary, .logged = PD_LOGGED_DENIED, .quiet = true});
	return true;
}

PD_INLINE bool pd_denies_sigio(__u64 file, const struct task_struct *target)
{
	const struct pd_sender *sender = bpf_map_lookup_elem(&signal_senders, &file);
	struct pd_check check;
	__u64 cgroup, id;

	if (!sender)
		return false;
	cgroup = sender->cgroup;
	id = sender->cgroup_id;
	if (pd_cgroup_id(cgroup) != id || !pd_cgroup_is_live(cgroup))
		return pd_denies_for_the_dead(sender->boundary);
	if (!pd_check_begin_for(&check, cgroup, id))
		return false;
	check.flags = PD_CHECK_NO_TASK;
	return pd_denies_peer(&check, PD_SIGNAL, pd_task_cgroup(target));
}

#endif
