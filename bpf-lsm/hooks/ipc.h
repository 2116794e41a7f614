/* SPDX-License-Identifier: GPL-2.0-only */
/* System V objects and POSIX queues: the `ipc` verb. Opening a queue reaches file_open. */
#ifndef PADDOCK_HOOKS_IPC_H
#define PADDOCK_HOOKS_IPC_H

#include "bpf-lsm/core/ipc_owners.h"

PD_INLINE int pd_check_new_object(const struct kern_ipc_perm *object)
{
	struct pd_check check;

	/* An earlier object at this address may have left its note. */
	if (!pd_check_begin(&check)) {
		pd_forget_maker(pd_address(object));
		return 0;
	}
	if (pd_denies_peer(&check, PD_IPC, check.subject.cgroup))
		return pd_hook_result(true, K_EPERM);
	return pd_hook_result(
	        !pd_note_maker(&check, pd_address(object)) && pd_denies(&check, pd_match_refusal), K_EPERM);
}

/*
 * The cgroup of a segment's creator, while that lives; else 0. The hooks do not say what kind of object they
 * have. Where a segment points to its file, the others hold a time. And a segment is linked into its
 * creator's list, which alone would not tell: a message queue has a list in the same place.
 */
PD_INLINE __u64 pd_creator_cgroup(__u64 object)
{
	__u64 creator = PEEK(shmid_kernel, object, shm_creator);

	if ((__s64)PEEK(shmid_kernel, object, shm_file) >= 0 || !creator ||
	    PEEK(list_head, PEEK(shmid_kernel, object, shm_clist.next), prev) !=
	            object + OFFSET(shmid_kernel, shm_clist))
		return 0;
	return pd_cgroup_of_task_at(creator);
}

PD_INLINE int pd_check_object(const struct kern_ipc_perm *object)
{
	__u64 address = pd_address(object);
	struct pd_check check;

	/* Commands about the whole namespace have no object. */
	if (!address || !pd_check_begin(&check))
		return 0;
	return pd_hook_result(pd_denies_ipc(&check, address, pd_creator_cgroup(address)), K_EPERM);
}

/* The same three hooks for each kind of System V object. */
#define PD_IPC_HOOKS(type, control_hook) \
	SEC("lsm/" #type "_alloc_security") \
	int BPF_PROG(pd_##type##_alloc, const struct kern_ipc_perm *object) \
	{ \
		return pd_check_new_object(object); \
	} \
	SEC("lsm/" #type "_free_security") \
	int BPF_PROG(pd_##type##_free, const struct kern_ipc_perm *object) \
	{ \
		pd_forget_maker(pd_address(object)); \
		return 0; \
	} \
	SEC("lsm/" #control_hook) \
	int BPF_PROG(pd_##control_hook, const struct kern_ipc_perm *object) \
	{ \
		return pd_check_object(object); \
	}

PD_IPC_HOOKS(shm, shm_shmctl)
PD_IPC_HOOKS(sem, sem_semctl)
PD_IPC_HOOKS(msg_queue, msg_queue_msgctl)

/* Every use but removal and changing the owner, which the control hooks above see. */
SEC("lsm/ipc_permission")
int BPF_PROG(pd_ipc_permission, const struct kern_ipc_perm *object)
{
	return pd_check_object(object);
}

/* A queue has been made. If the kernel skips this program, the queue counts as made outside. */
SEC("fexit/mqueue_create_attr")
int BPF_PROG(pd_queue_made, const struct dentry *dentry)
{
	__u64 inode = pd_address(pd_inode_of(dentry));
	struct pd_check check;

	if (!inode || !pd_check_begin(&check) || !pd_note_queue_maker(&check, inode))
		pd_forget_maker(inode);
	return 0;
}

SEC("fentry/mqueue_evict_inode")
int BPF_PROG(pd_queue_freed, const struct inode *inode)
{
	pd_forget_maker(pd_address(inode));
	return 0;
}

/* mq_unlink(3) passes no hook that has a path. */
SEC("lsm/inode_unlink")
int BPF_PROG(pd_inode_unlink, const struct inode *directory, const struct dentry *dentry)
{
	struct pd_check check;

	if (directory->i_sb->s_magic != K_MQUEUE_MAGIC || !pd_check_begin(&check))
		return 0;
	return pd_hook_result(pd_denies_ipc(&check, pd_address(pd_inode_of(dentry)), 0), K_EPERM);
}

#endif
