/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * System V objects and POSIX queues. The kernel keeps no cgroup for them, and they outlive their makers, so
 * the maker's instances are noted by boundary and cgroup path. An object with no note was made outside.
 */
#ifndef PADDOCK_HOOKS_IPC_H
#define PADDOCK_HOOKS_IPC_H

#include "bpf-lsm/core/files.h"

PD_LOOP_BODY(pd_digest_name, struct pd_cgroup_reading, reading)
{
	if (pd_read_cgroup_name(reading))
		pd_next_cgroup_name(reading);
	return reading->level >= reading->levels;
}

PD_FUNCTION __u64 pd_path_digest(const struct pd_subject *subject)
{
	const struct pd_control *live = pd_element(&control, 0);
	struct pd_cgroup_reading reading;

	if (!subject || !live)
		return 0;
	reading = (struct pd_cgroup_reading){.cgroup = subject->cgroup,
	                                     .digest = live->secret,
	                                     .levels = PD_INSTANCE_LEVEL(subject->instance)};
	PD_LOOP(PD_MAX_READING_TURNS, pd_digest_name, &reading);
	return reading.digest;
}

PD_INLINE __u64 pd_boundary_of(const struct pd_subject *subject)
{
	const struct pd_block *block = pd_line(pd_instance_table(subject), PD_LINE_BLOCK);

	return block ? block->id : 0;
}

struct pd_finding_block {
	pd_table image;
	__u64 id;
	__u32 line, end;
};

PD_LOOP_BODY(pd_try_block, struct pd_finding_block, finding)
{
	const struct pd_block *block = pd_line(finding->image, finding->line);

	if (!block || finding->line >= finding->end || block->id == finding->id)
		return true;
	finding->line += block->lines;
	return false;
}

/* Names the object's maker for the log. Only a stranger's object gets here. */
PD_INLINE void pd_name_maker(struct pd_check *check, __u64 id)
{
	struct pd_finding_block finding = {.id = id, .line = 1};

	finding.image = pd_table_at(check->subject.generation, 0);
	finding.end = pd_index_table(check->subject.generation);
	PD_LOOP(PD_MAX_BOUNDARIES, pd_try_block, &finding);
	if (finding.line < finding.end) {
		check->peer_type = PD_PEER_BOUNDARY;
		check->peer_block = finding.line;
	}
}

/* Adds the rules for one of the maker's instances. Returns whether it is the asking one. */
PD_FUNCTION int pd_add_maker(struct pd_check *check, const struct pd_ipc_owner *owner, __u32 position)
{
	position %= PD_MAX_STACKED;
	if (!check || !owner || !owner->boundary[position])
		return false;
	if (owner->named >> position & 1)
		pd_add_peer(check, PD_PEER_BOUNDARY, owner->boundary[position], 0);
	return owner->boundary[position] == pd_boundary_of(&check->subject) &&
	       owner->path_digest[position] == pd_path_digest(&check->subject);
}

/* Whether the caller has an IPC namespace of its own, where a container confined late finds its objects. */
PD_INLINE bool pd_has_private_ipc(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live && PEEK(nsproxy, PEEK(task_struct, live->init_task, nsproxy), ipc_ns) !=
	                       (__u64)pd_current()->nsproxy->ipc_ns;
}

/* `other_dentry` holds the object. Returns false if only the cgroup in `peer` can tell. */
PD_FUNCTION int pd_match_maker(struct pd_check *check)
{
	const struct pd_ipc_owner *owner;
	__u64 object;
	int self = false;

	if (!check)
		return true;
	object = check->other_dentry;
	owner = bpf_map_lookup_elem(&ipc_owners, &object);
	pd_match_begin(check);
	if (!owner && check->peer)
		return false;
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED; position++)
		self |= pd_add_maker(check, owner, position);
	if (owner)
		check->peer_type = self ? PD_PEER_SELF : PD_PEER_UNKNOWN;
	else
		check->peer_type = pd_has_private_ipc() ? PD_PEER_SELF : PD_PEER_HOST;
	pd_add_peer(check, check->peer_type, 0, 0);
	if (owner && !self && owner->named & 1)
		pd_name_maker(check, owner->boundary[0]);
	return true;
}

PD_INLINE int pd_judge_ipc(struct pd_check *check)
{
	if (!pd_match_maker(check))
		pd_add_peer_cgroup(check, 0);
	return true;
}

/* `maker` is the cgroup of the task that made it, where the kernel still knows that task. */
PD_INLINE bool pd_denies_ipc(struct pd_check *check, __u64 object, __u64 maker)
{
	pd_ask(check, PD_IPC, PD_KIND_PEER);
	check->other_dentry = object;
	check->peer = maker;
	return pd_denies(check, pd_judge_ipc);
}

PD_INLINE bool pd_is_queue(const struct inode *inode)
{
	return inode->i_sb->s_magic == K_MQUEUE_MAGIC && (inode->i_mode & K_S_IFMT) == K_S_IFREG;
}

PD_FUNCTION int pd_fill_owner(const struct pd_check *check, struct pd_ipc_owner *owner, __u32 position)
{
	position %= PD_MAX_STACKED;
	if (!check || !owner)
		return 0;
	owner->boundary[position] = pd_boundary_of(&check->subject);
	owner->path_digest[position] = pd_path_digest(&check->subject);
	owner->named |= PD_INSTANCE_NAMED(check->subject.instance) << position;
	return 0;
}

PRIVATE_ARRAY(no_owner, struct pd_ipc_owner, 1);

/* Returns false if there is no room. Nothing else can reach the object yet. */
PD_INLINE bool pd_note_maker(struct pd_check *check, __u64 object)
{
	const struct pd_ipc_owner *empty = pd_element(&no_owner, 0);
	struct pd_ipc_owner *owner;

	if (!empty || bpf_map_update_elem(&ipc_owners, &object, empty, BPF_ANY))
		return false;
	owner = bpf_map_lookup_elem(&ipc_owners, &object);
	PD_ROLLED
	for (__u32 position = 0; position < PD_MAX_STACKED && pd_turn_to(check, position); position++)
		pd_fill_owner(check, owner, position);
	return true;
}

PD_INLINE int pd_judge_map_full(struct pd_check *check)
{
	return pd_match_fail(check, PD_BY_MAP_FULL);
}

PD_INLINE int pd_forget_object(__u64 object)
{
	bpf_map_delete_elem(&ipc_owners, &object);
	return 0;
}

PD_INLINE int pd_check_making(const __u64 *context)
{
	__u64 object = pd_address(ARGUMENT(const void *, 0));
	struct pd_check check;

	if (!pd_begin(&check))
		return pd_forget_object(object);
	if (pd_denies_peer(&check, PD_IPC, check.subject.cgroup))
		return pd_result(true, K_EPERM);
	return pd_result(!pd_note_maker(&check, object) && pd_denies(&check, pd_judge_map_full), K_EPERM);
}

PD_INLINE int pd_check_object(const __u64 *context)
{
	__u64 object = pd_address(ARGUMENT(const void *, 0)), maker = 0, creator;
	struct pd_check check;

	/* Commands about the whole namespace have no object. */
	if (!object || !pd_begin(&check))
		return 0;
	/*
	 * The hooks do not say what kind of object it is. A segment links to its living creator, and is
	 * linked from that task's list in turn; nothing else would pass for both.
	 */
	creator = PEEK(shmid_kernel, object, shm_creator);
	if (creator && PEEK(list_head, PEEK(shmid_kernel, object, shm_clist.next), prev) ==
	                       object + OFFSET(shmid_kernel, shm_clist))
		maker = PEEK(css_set, PEEK(task_struct, creator, cgroups), dfl_cgrp);
	return pd_result(pd_denies_ipc(&check, object, maker), K_EPERM);
}

#define PD_IPC_HOOKS(type, control_hook) \
	SEC("lsm/" #type "_alloc_security") \
	int pd_##type##_alloc(const __u64 *context) \
	{ \
		return pd_check_making(context); \
	} \
	SEC("lsm/" #type "_free_security") \
	int pd_##type##_free(const __u64 *context) \
	{ \
		return pd_forget_object(pd_address(ARGUMENT(const void *, 0))); \
	} \
	SEC("lsm/" #control_hook) \
	int pd_##control_hook(const __u64 *context) \
	{ \
		return pd_check_object(context); \
	}

PD_IPC_HOOKS(shm, shm_shmctl)
PD_IPC_HOOKS(sem, sem_semctl)
PD_IPC_HOOKS(msg_queue, msg_queue_msgctl)

/* Every use but removal and changing the owner, which the control hooks above see. */
SEC("lsm/ipc_permission")
int pd_ipc_permission(const __u64 *context)
{
	return pd_check_object(context);
}

/* No LSM hook sees a new queue's inode. If the kernel skips this program, the queue counts as made outside.
 */
SEC("fexit/mqueue_create_attr")
int pd_queue_made(const __u64 *context)
{
	__u64 inode = pd_address(pd_inode_of(ARGUMENT(const struct dentry *, 0)));
	struct pd_check check;

	if (!inode || !pd_begin(&check) || !pd_note_maker(&check, inode))
		pd_forget_object(inode);
	return 0;
}

SEC("fentry/mqueue_evict_inode")
int pd_queue_freed(const __u64 *context)
{
	return pd_forget_object(pd_address(ARGUMENT(const void *, 0)));
}

/* mq_unlink(3) passes no hook that has a path. */
SEC("lsm/inode_unlink")
int pd_inode_unlink(const __u64 *context)
{
	struct pd_check check;

	if (ARGUMENT(const struct inode *, 0)->i_sb->s_magic != K_MQUEUE_MAGIC || !pd_begin(&check))
		return 0;
	return pd_result(
	        pd_denies_ipc(&check, pd_address(pd_inode_of(ARGUMENT(const struct dentry *, 1))), 0),
	        K_EPERM);
}

#endif
