/* SPDX-License-Identifier: GPL-2.0-only */
/* One question to the policy: who asks, for what, and room to work. It lives on the hook's stack. */
#ifndef PADDOCK_CORE_CHECK_H
#define PADDOCK_CORE_CHECK_H

#include "bpf-lsm/core/instances.h"
#include "bpf-lsm/core/positions.h"

enum pd_check_flag {
	PD_CHECK_QUIET = 1,   /* the kernel is probing, and wants no record */
	PD_CHECK_NO_TASK = 2, /* the subject is not the current task */
	PD_CHECK_EXEC = 4,    /* part of an exec, which only a surviving pass excuses */
	PD_CHECK_DIRECTORY = 8,
	PD_CHECK_CREATES = 16,
	PD_CHECK_OPENS = 32,
	PD_CHECK_CGROUP_OBJECT = 64, /* the object is the cgroup in `peer`, and has no dentry */
	PD_CHECK_DENIED = 128,
};

/* A fast path makes each program that has it larger and slower to load, so only the busy hooks try one. */
enum pd_path_choice {
	PD_FULL_PATH,
	PD_TRY_FAST_PATH,
};

enum pd_location_flag {
	PD_LOCATION_DEFAULT_ALLOW = 1,
	PD_LOCATION_HOST_ROOT = 2,  /* its mount tree has the host's root */
	PD_LOCATION_HOST_MOUNT = 4, /* PD_IF_HOST_MOUNT holds */
	PD_LOCATION_FOREIGN = 8,    /* not in the caller's mount namespace */
	PD_LOCATION_INTERNAL = 16,  /* the kernel's own, for pipes and the like */
	PD_LOCATION_MEMFD = 32,
	PD_LOCATION_NO_FAST_PATH = 64, /* more than path rules apply, or the depth limit is near */
	PD_LOCATION_ROOT = 128, /* from root_mount.h, which leaves PD_LOCATION_HOST_ROOT to be worked out */
	PD_LOCATION_OWN = 256,  /* `flags` has no room for this, so it is `own` */
};

/* Where a mount's root is, and later a file, as one boundary's automata see it. */
struct pd_location {
	struct pd_state view[PD_VIEWS];
	__u16 depth : 13;  /* components so far, in the visible view */
	__u16 own : 1;     /* the instance mounted the file system itself, in a user namespace */
	__u16 in_root : 1; /* PD_IF_IN_ROOT holds */
	__u16 broad : 1;   /* PD_IF_BROAD_MOUNT holds */
	__u8 flags;
	__u8 failure; /* enum pd_reason */
	__u32 magic;
};

/* The unions are there because the deepest chains of calls use nearly all of the stack. */
struct pd_check {
	struct pd_subject subject;
	/* A location is turned into a match, and is not needed afterwards. */
	union {
		struct pd_location location;
		struct pd_match match;
		/* The fast path's. */
		struct {
			struct pd_position position;
			struct pd_state stepping; /* the view in hand */
		};
	};
	__u8 count;  /* of the subject's instances */
	__u8 tenant; /* see PD_TENANT_INSTANCE() */
	__u8 verb;
	__u8 kind;
	__u8 conditions;
	__u8 flags;
	__u16 right;
	/* The object, by its kind. */
	union {
		struct {
			__u64 mount;
			__u64 dentry;
			union {
				__u64 other_dentry;  /* the other end of a rename or link */
				__u64 servers_mount; /* see unix_sockets.h */
			};
		};
		struct {
			__u64 abstract_name;
			__u64 abstract_length;
		};
		struct pd_key key;
		struct {
			__u32 peer_type; /* this and the next are for the log */
			__u32 peer_block;
			__u64 ipc_object;
		};
		__u64 new_cgroup_id;
		struct {
			__u64 sender_boundary;
			__u64 sender_level;
		};
	};
	union {
		__u64 peer;       /* a cgroup, or 0 if it is unknown */
		__u64 old_grants; /* see moves.h */
		__u64 host_name; /* under `connect`: the address of one that the address was learned under, or
		                    0 */
		__u64 namespace_level; /* of the user namespace that a privilege or an overlay belongs to */
		__u64 refusal;         /* enum pd_reason: why something could not be noted */
	};
};

/* Returns false, having touched nothing, if the cgroup is under no boundary. */
PD_INLINE bool pd_check_begin_for(struct pd_check *check, __u64 cgroup, __u64 id)
{
	__u32 generation = pd_generation();
	__u64 found = generation ? pd_first_instance(cgroup, id, generation) : 0;

	if (!found)
		return false;
	__builtin_memset(check, 0, sizeof(*check));
	check->subject =
	        (struct pd_subject){.cgroup = cgroup, .id = id, .generation = generation, .instance = found};
	check->count = PD_FOUND_COUNT(found);
	check->tenant = PD_FOUND_TENANT(found);
	return true;
}

PD_INLINE bool pd_check_begin_as(struct pd_check *check, const struct task_struct *task)
{
	const struct cgroup *cgroup = task->cgroups->dfl_cgrp;

	return pd_check_begin_for(check, pd_address(cgroup), cgroup->kn->id);
}

/* For the current task. An outsider gets no further than this in any hook. */
PD_INLINE bool pd_check_begin(struct pd_check *check)
{
	return pd_check_begin_as(check, pd_current());
}

/* The same, for the busy hooks. It runs faster and loads more slowly. */
PD_INLINE bool pd_check_begin_fast(struct pd_check *check)
{
	return pd_check_begin_as(check, pd_trusted_current());
}

PD_INLINE void pd_set_verb(struct pd_check *check, enum pd_verb verb, enum pd_kind kind)
{
	check->verb = verb;
	check->kind = kind;
	check->right = pd_verb_right(verb);
}

PD_INLINE void pd_set_file(struct pd_check *check, enum pd_verb verb, __u64 vfsmount, __u64 dentry)
{
	pd_set_verb(check, verb, pd_verb_class(verb) == PD_ON_SOCKETS ? PD_KIND_UNIX_PATH : PD_KIND_FILE);
	check->mount = pd_mount_of(vfsmount);
	check->dentry = dentry;
}

/* Makes the instance at this position the one that is asked. Returns false if there is none. */
PD_INLINE bool pd_select_instance(struct pd_check *check, __u32 position)
{
	struct pd_subject *subject = &check->subject;

	if (position >= check->count)
		return false;
	if (check->count > 1)
		subject->instance =
		        pd_instance_at(subject->cgroup, subject->id, subject->generation, position);
	return subject->instance != 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare */
#define pd_for_each_instance(check, position) \
	PD_ROLLED \
	for (__u32 position = 0; position < PD_MAX_STACKED && pd_select_instance(check, position); position++)
/* NOLINTEND(bugprone-macro-parentheses) */

PD_INLINE void pd_match_begin(struct pd_check *check)
{
	check->match.count = 0;
	check->match.conditions = check->conditions;
	check->match.needs_allow = false;
	check->match.failure = 0;
	check->match.no_image = false;
	check->match.is_own = false;
	check->match.named_outside = false;
}

/* For a matcher that denies whatever the rules say. */
PD_INLINE bool pd_match_fail(struct pd_check *check, enum pd_reason reason)
{
	pd_match_begin(check);
	check->match.failure = reason;
	return true;
}

/* The matcher for something that could not be noted. */
PD_INLINE int pd_match_refusal(struct pd_check *check)
{
	return pd_match_fail(check, check->refusal);
}

PD_INLINE bool pd_is_denied(const struct pd_check *check)
{
	return check->flags & PD_CHECK_DENIED;
}

/* Whether the instance in hand is in audit mode. */
PD_INLINE bool pd_only_audits(const struct pd_check *check)
{
	return check->subject.instance & PD_INSTANCE_AUDITS;
}

/* Whether all of the subject's instances are. */
PD_INLINE bool pd_all_only_audit(const struct pd_check *check)
{
	return PD_TENANT_INSTANCE(check->tenant) & PD_INSTANCE_AUDITS;
}

PD_INLINE bool pd_block_has(const struct pd_check *check, enum pd_block_flag flag)
{
	const struct pd_block *block =
	        PD_BUILT(flag) ? pd_own_line(pd_instance_table(&check->subject), PD_LINE_BLOCK) : NULL;

	return block && block->flags & flag;
}

#endif
