/* SPDX-License-Identifier: GPL-2.0-only */
/* One question to the policy: who asks, what for, and room to work. It lives on the hook's stack. */
#ifndef PADDOCK_CORE_CHECK_H
#define PADDOCK_CORE_CHECK_H

#include "bpf-lsm/core/mount_cache.h"

enum pd_check_flag {
	PD_CHECK_QUIET = 1,   /* the kernel is probing, and wants no record */
	PD_CHECK_NO_TASK = 2, /* the subject is not the current task */
	PD_CHECK_EXEC = 4,    /* part of an exec, which only a surviving pass excuses */
	PD_CHECK_DIRECTORY = 8,
	PD_CHECK_CREATES = 16,
	PD_CHECK_OPENS = 32,
	PD_CHECK_CGROUP_OBJECT = 64, /* the object is the cgroup in `peer`, and has no dentry */
};

struct pd_check {
	union {
		struct pd_survey survey;
		struct {
			struct pd_subject subject;
			/* The match takes the place's room. */
			union {
				struct pd_place place;
				struct pd_match match;
			};
		};
	};
	__u8 count; /* of its instances */
	__u8 verb;
	__u8 right;
	__u8 kind;
	__u8 conditions;
	__u8 flags;
	__u8 denied;
	__u8 unused;
	union {
		struct {
			__u64 mount;
			__u64 dentry;
			__u64 other_dentry; /* or an IPC object */
		};
		struct {
			__u64 bytes;
			__u64 length;
		};
		struct pd_key key;
		/* For the log, where the object is a peer. */
		struct {
			__u32 peer_type;
			__u32 peer_port;
			__u32 peer_block;
		};
	};
	__u64 peer; /* a cgroup, or 0 if unknown */
};

/* Returns false, having touched nothing, if the cgroup is under no boundary. */
PD_INLINE bool pd_begin_for(struct pd_check *check, __u64 cgroup, __u64 id)
{
	__u32 generation = pd_generation();
	__u64 found = generation ? pd_first_instance(cgroup, id, generation) : 0;

	if (!found)
		return false;
	/* By words: an initializer would be compiled to a store for each byte of the unions. */
	for (__u32 i = sizeof(check->subject) / sizeof(__u64); i < sizeof(*check) / sizeof(__u64); i++)
		WRITE_ONCE(((__u64 *)check)[i], 0);
	check->subject = (struct pd_subject){cgroup, id, generation, found};
	check->count = found >> 32;
	return true;
}

PD_INLINE bool pd_begin(struct pd_check *check)
{
	const struct cgroup *cgroup = pd_current()->cgroups->dfl_cgrp;

	return pd_begin_for(check, pd_address(cgroup), cgroup->kn->id);
}

PD_INLINE void pd_ask(struct pd_check *check, enum pd_verb verb, enum pd_kind kind)
{
	check->verb = verb;
	check->kind = kind;
	check->right = pd_verb_right(verb);
}

/* Turns to the instance at this position. Returns false if there is none. */
PD_INLINE bool pd_turn_to(struct pd_check *check, __u32 position)
{
	struct pd_subject *subject = &check->subject;

	if (position >= check->count)
		return false;
	if (check->count > 1)
		subject->instance =
		        pd_instance_at(subject->cgroup, subject->id, subject->generation, position);
	return subject->instance != 0;
}

PD_INLINE void pd_match_begin(struct pd_check *check)
{
	check->match.count = 0;
	check->match.conditions = check->conditions;
	check->match.needs_allow = false;
	check->match.failure = 0;
}

/* For a judge that denies whatever the rules say. */
PD_INLINE bool pd_match_fail(struct pd_check *check, enum pd_reason reason)
{
	pd_match_begin(check);
	check->match.failure = reason;
	return true;
}

PD_INLINE __u32 pd_block_flags(const struct pd_check *check)
{
	const struct pd_block *block = pd_line(pd_instance_table(&check->subject), PD_LINE_BLOCK);

	return block ? block->flags : 0;
}

#endif
