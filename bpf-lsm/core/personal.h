/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether a file is `personal`: whether the instance's user could have it without any privilege or group.
 * That is so if the user owns it or a directory above it, or if it and all above it are open to everybody.
 * Unlike `owned`, this does not change when a task in a user's slice becomes root, or another user.
 */
#ifndef PADDOCK_CORE_PERSONAL_H
#define PADDOCK_CORE_PERSONAL_H

#include "bpf-lsm/core/outside_names.h"
#include "bpf-lsm/core/owners.h"
#include "bpf-lsm/match/personal.h"

/* The user whose slice the task is in. Elsewhere, whoever made its user namespace, or else its real user. */
PD_FUNCTION __u32 pd_personal_user(__u64 cgroup)
{
	char name[PD_USER_SLICE_NAME_SIZE] = {0};
	__u64 credentials = PEEK(task_struct, bpf_get_current_task(), real_cred);
	__s64 user = -1;

	if (PEEK(cgroup, cgroup, level) >= PD_USER_SLICE_LEVEL && pd_is_in_user_slices(cgroup)) {
		pd_copy_text(name, sizeof(name) - 1,
		             pd_cgroup_name(pd_ancestor(cgroup, PD_USER_SLICE_LEVEL)));
		user = pd_user_of_slice(name);
	}
	if (user >= 0)
		return user;
	return pd_credentials_level(credentials)
	               ? PEEK(user_namespace, PEEK(cred, credentials, user_ns), owner.val)
	               : PEEK(cred, credentials, uid.val);
}

struct pd_personal_climb {
	struct pd_climber climber;
	struct pd_end end;
	__u64 instance; /* its top cgroup */
	__u32 user;
	__u32 permissions; /* that the next file or directory must give to everybody */
	__u8 is_new;       /* the dentry in hand has not been looked at, and is not covered by a mount */
	__u8 is_private;
	__u8 is_personal;
	__u8 unused[5];
};

/* A process's directory goes by where the process runs, since root can give a process any owner. */
PD_INLINE bool pd_is_process_of(__u64 pid, __u64 instance)
{
	__u64 cgroup = pd_cgroup_of_task_at(pd_task_of_pid(pid));
	__u32 level = PEEK(cgroup, instance, level);

	return PEEK(cgroup, cgroup, level) >= level && pd_ancestor(cgroup, level) == instance;
}

PD_LOOP_BODY(pd_personal_turn, struct pd_personal_climb, climb)
{
	__u64 inode = climb->is_new ? PEEK(dentry, climb->climber.dentry, d_inode) : 0, pid;
	int hop;

	if (inode) {
		pid = pd_magic_of(climb->climber.dentry) == K_PROC_SUPER_MAGIC ? pd_proc_pid(inode) : 0;
		if (pid) {
			/* What lies in `net` is not about the process, and has gone by its mode. */
			climb->is_personal = !climb->is_private && pd_is_process_of(pid, climb->instance);
			return true;
		}
		/* Root is nobody's user, or becoming root would open everything. */
		climb->is_personal =
		        climb->user &&
		        pd_shown_owner(climb->climber.mount, PEEK(inode, inode, i_uid.val)) == climb->user;
		if (climb->is_personal)
			return true;
		climb->is_private |= (climb->permissions & ~PEEK(inode, inode, i_mode)) != 0;
		climb->permissions = K_S_IXOTH;
	}
	hop = pd_hop(&climb->climber, &climb->end);
	climb->is_new = hop == PD_HOP_COMPONENT;
	climb->is_personal = hop == PD_WALK_DONE && !climb->is_private;
	return hop != PD_HOP_COMPONENT && hop != PD_HOP_AGAIN;
}

/* Sets or clears the condition, for the instance in hand. `outside` is what pd_locate() returned. */
PD_EXTENDED_FUNCTION int pd_note_personal(struct pd_check *check, __u64 outside)
{
	struct pd_personal_climb climb = {.is_new = true};

	if (!check || check->verb == PD_CONNECT)
		return 0;
	check->conditions &= ~PD_IF_PERSONAL;
	if (!pd_block_has(check, PD_BLOCK_KNOWS_USERS))
		return 0;
	climb.instance = pd_instance_top(&check->subject);
	climb.user = pd_personal_user(check->subject.cgroup);
	climb.permissions = pd_public_permissions(check->right, PEEK(dentry, check->dentry, d_inode));
	if (pd_is_outside_mount(outside)) {
		/* All that is known of an overlay's file is where its upper layer lies. */
		climb.is_private = pd_shows_upper_layer(check, outside);
		pd_climber_enter(&climb.climber, &climb.end, outside,
		                 pd_outside_dentry(check, outside, check->dentry));
	} else {
		/* What lies above a file system of the workload's own is of its own choosing. */
		climb.end.mount = outside ? check->mount : 0;
		pd_climber_enter(&climb.climber, &climb.end, check->mount, check->dentry);
	}
	PD_LOOP(PD_MAX_WALK_TURNS, pd_personal_turn, &climb);
	check->conditions |= (climb.is_personal & 1) * PD_IF_PERSONAL;
	return 0;
}

/* For `ptrace`. A login's server stays in the session as root, and has the host's keys in its memory. */
PD_INLINE __u8 pd_personal_task(const struct task_struct *task)
{
	__u64 credentials = PEEK(task_struct, pd_address(task), real_cred);

	return pd_unknown(PEEK(cred, credentials, uid.val) && PEEK(cred, credentials, euid.val) &&
	                                  PEEK(cred, credentials, suid.val)
	                          ? PD_IF_PERSONAL
	                          : 0);
}

#endif
