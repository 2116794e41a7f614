/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts a check into words. Its cgroup and policy may be gone when it is read, so it holds all its text. */
#ifndef PADDOCK_CORE_RECORD_H
#define PADDOCK_CORE_RECORD_H

#include "bpf-lsm/core/check.h"
#include "bpf-lsm/core/images.h"
#include "bpf-lsm/core/walk.h"

#define PD_LONGEST_COMPONENT 255
#define PD_DRAFTS 128

struct pd_cgroup_path {
	__u64 cgroup;
	__u32 level, levels;
	__u32 position, end; /* counted from the start of the event's `cgroup`, which `text` follows */
};

/* Too big for the stack. Programs are preempted, so a draft is claimed, not per CPU. */
struct pd_event_draft {
	__u64 claimed;
	struct pd_check check;
	struct pd_verdict verdict;
	struct pd_event event;
	/* What is left to do, in order. */
	struct pd_cgroup_path instance, object_cgroup;
	struct pd_climber path;
	struct pd_end path_end;
	__u64 upper_mount, upper_root;   /* if the path goes on from an overlay's root in its upper layer */
	__u64 inner_mount, inner_dentry; /* if the path inside the file system is still to come */
	__u32 path_hops;
	__u16 path_bytes; /* of both paths, at the end of the text */
	__u16 path_cut;
	__u32 unused;
	__u32 words_digested;
	char slack[PD_LONGEST_COMPONENT + 1]; /* the verifier sees a component's start and length apart */
};

#define PD_DRAFT_CLEARED \
	(__builtin_offsetof(struct pd_event_draft, slack) - __builtin_offsetof(struct pd_event_draft, event))

PRIVATE_ARRAY(drafts, struct pd_event_draft, PD_DRAFTS);

/* Paths are written from their end. Returns whether there may be more. */
PD_INLINE bool pd_format_hop(struct pd_event_draft *draft)
{
	__u64 dentry = draft->path.dentry, length, start;
	int hop = pd_hop(&draft->path, &draft->path_end);

	if (hop == PD_WALK_DONE && draft->upper_mount) {
		draft->path_end.mount = 0;
		pd_climber_enter(&draft->path, &(struct pd_end){0}, draft->upper_mount, draft->upper_root);
		draft->upper_mount = 0;
		return true;
	}
	if (hop != PD_HOP_COMPONENT)
		return hop == PD_HOP_AGAIN;
	length = PEEK(dentry, dentry, d_name.len);
	start = PD_OBJECT_TEXT - draft->path_bytes - length - 1;
	PD_CHECKED_HERE(length);
	PD_CHECKED_HERE(start);
	if (length > PD_LONGEST_COMPONENT || start >= PD_OBJECT_TEXT) {
		draft->path_cut = true;
		return false;
	}
	draft->event.text[start] = '/';
	draft->path_bytes = PD_OBJECT_TEXT - start;
	pd_copy(draft->event.text + start + 1, length, PEEK(dentry, dentry, d_name.name));
	return true;
}

/* After the visible path. The other lets user space tell which of the host's files it is. */
PD_INLINE void pd_begin_inner_path(struct pd_event_draft *draft)
{
	struct pd_event *event = &draft->event;
	__u64 file_system = PEEK(dentry, draft->inner_dentry, d_sb);

	/* The root has no component, and its slash is there already. */
	draft->path_bytes += !draft->path_bytes;
	event->text_length = draft->path_bytes;
	event->text_start = PD_OBJECT_TEXT - draft->path_bytes;
	event->flags |= draft->path_cut ? PD_EVENT_OBJECT_CUT : 0;
	event->key[0] = PEEK(super_block, file_system, s_dev);
	event->key[1] = PEEK(super_block, file_system, s_magic);
	draft->path_end.mount = draft->inner_mount;
	draft->path = (struct pd_climber){.mount = draft->inner_mount, .dentry = draft->inner_dentry};
	draft->path_hops = draft->path_cut ? 0 : PD_MAX_DEPTH;
	draft->inner_dentry = draft->upper_mount = 0;
}

PD_INLINE void pd_format_level(struct pd_event *event, struct pd_cgroup_path *path)
{
	__u64 name = pd_cgroup_name(pd_ancestor(path->cgroup, ++path->level));
	__u64 position = path->position, room = path->end - position - 2;
	long size;

	PD_CLAMP(position, PD_CGROUP_TEXT + PD_OBJECT_TEXT - 1);
	PD_CLAMP(room, PD_LONGEST_COMPONENT + 1);
	size = pd_copy_text(event->cgroup + position + 1, room, name);
	if (size > 0 && size <= (long)room) {
		event->cgroup[position] = '/';
		path->position += size;
	} else {
		path->levels = 0;
		event->flags |= path->end == PD_CGROUP_TEXT ? PD_EVENT_CGROUP_CUT : 0;
	}
}

#define PD_FIRST_COMPARED (__builtin_offsetof(struct pd_event, instance) / sizeof(__u64))
#define PD_COMPARED_WORDS (sizeof(struct pd_event) / sizeof(__u64) - PD_FIRST_COMPARED)
#define PD_WORDS_A_TURN 6

_Static_assert(PD_COMPARED_WORDS % PD_WORDS_A_TURN == 0, "the digest must end with the event");

/* Returns false when it is complete. */
PD_INLINE bool pd_digest_words(struct pd_event_draft *draft)
{
	__u64 done = draft->words_digested, digest = draft->event.digest;
	const __u64 *words;

	PD_CHECKED_HERE(done);
	if (done > PD_COMPARED_WORDS - PD_WORDS_A_TURN)
		return false;
	words = (const __u64 *)&draft->event + PD_FIRST_COMPARED + done;
	for (int i = 0; i < PD_WORDS_A_TURN; i++)
		digest = pd_mix(digest, words[i]);
	draft->event.digest = digest;
	draft->words_digested += PD_WORDS_A_TURN;
	return true;
}

#define PD_MAX_FORMATTED_HOPS (4 * PD_MAX_DEPTH)
#define PD_MAX_FORMAT_TURNS (4 * PD_MAX_DEPTH + PD_MAX_FORMATTED_HOPS + PD_COMPARED_WORDS)

/* One loop does every part of the work, since each loop of each program costs kernel memory. */
PD_LOOP_BODY_OVER(pd_format_turn, struct pd_event_draft, draft)
{
	struct pd_cgroup_path *cgroup =
	        draft->instance.level < draft->instance.levels ? &draft->instance : &draft->object_cgroup;

	if (cgroup->level < cgroup->levels)
		pd_format_level(&draft->event, cgroup);
	else if (draft->path_hops)
		draft->path_hops = pd_format_hop(draft) ? draft->path_hops - 1 : 0;
	else if (draft->inner_dentry)
		pd_begin_inner_path(draft);
	else if (!pd_digest_words(draft))
		return true;
	return false;
}

#define PD_CGROUP_MOUNT "/sys/fs/cgroup"

PD_INLINE bool pd_object_has_path(const struct pd_check *check)
{
	return check->kind == PD_KIND_FILE || check->kind == PD_KIND_FOREIGN ||
	       check->kind == PD_KIND_UNIX_PATH;
}

/* The path that the rules were asked about. */
PD_INLINE void pd_begin_path(const struct pd_check *check, struct pd_event_draft *draft)
{
	__u64 mount = check->match.named_outside ? check->match.outside_mount : check->mount;
	__u64 file_system = PEEK(dentry, check->dentry, d_sb);

	if (check->match.named_outside && PEEK(mount, mount, mnt.mnt_sb) != file_system) {
		draft->upper_mount = mount;
		draft->upper_root = pd_upper_root(file_system);
		draft->path_end.mount = mount = check->mount;
	}
	pd_climber_enter(&draft->path, &draft->path_end, mount, check->dentry);
}

/* Writes the object, or sets up the turns that will. */
PD_INLINE void pd_begin_object(const struct pd_check *check, struct pd_event_draft *draft)
{
	const __u32 mount_length = sizeof(PD_CGROUP_MOUNT) - 1;
	struct pd_event *event = &draft->event;

	if (check->flags & PD_CHECK_CGROUP_OBJECT) {
		__builtin_memcpy(event->text, PD_CGROUP_MOUNT, mount_length);
		draft->object_cgroup.cgroup = check->peer;
		draft->object_cgroup.levels = PEEK(cgroup, check->peer, level) % PD_MAX_DEPTH;
		draft->object_cgroup.position = PD_CGROUP_TEXT + mount_length;
		draft->object_cgroup.end = PD_CGROUP_TEXT + PD_OBJECT_TEXT;
	} else if (pd_object_has_path(check)) {
		pd_begin_path(check, draft);
		draft->path_hops = PD_MAX_FORMATTED_HOPS;
		draft->inner_mount = check->mount;
		draft->inner_dentry = check->dentry;
		event->text[PD_OBJECT_TEXT - 1] = '/';
	} else if (check->kind == PD_KIND_UNIX_ABSTRACT || check->kind == PD_KIND_HOST_NAME) {
		event->text_length = check->abstract_length % (PD_LONGEST_COMPONENT + 1);
		pd_copy(event->text, check->abstract_length % (PD_LONGEST_COMPONENT + 1),
		        check->abstract_name);
	} else if (check->kind == PD_KIND_PEER) {
		const struct pd_name *name =
		        pd_own_line(pd_table_at(check->subject.generation, check->peer_block), PD_LINE_NAME);

		event->key[0] = check->peer_type;
		if (name && check->peer_type == PD_PEER_BOUNDARY)
			event->text_length = bpf_probe_read_kernel_str(event->text, sizeof(*name), name) - 1;
	} else if (check->kind != PD_KIND_MEMFD) {
		__builtin_memcpy(event->key, check->key.word, sizeof(event->key));
		if (check->verb == PD_CONNECT && check->host_name)
			event->text_length =
			        (pd_copy_text(event->text, PD_LONGEST_COMPONENT, check->host_name) - 1) &
			        0xff;
	}
}

PD_INLINE void pd_end_object(const struct pd_check *check, struct pd_event_draft *draft)
{
	struct pd_event *event = &draft->event;

	if (check->flags & PD_CHECK_CGROUP_OBJECT) {
		event->text_length = draft->object_cgroup.position - PD_CGROUP_TEXT;
	} else if (pd_object_has_path(check) && !draft->path_cut) {
		/* For a file system's root, the first slash of the visible path serves. */
		event->inner_start = PD_OBJECT_TEXT - draft->path_bytes;
		event->inner_length = draft->path_bytes - event->text_length ?: 1;
	}
}

PD_INLINE void pd_format_verdict(const struct pd_check *check, const struct pd_verdict *verdict,
                                 const struct pd_block *block, struct pd_event *event)
{
	event->verb = check->verb;
	event->right = check->right;
	event->kind = check->kind;
	event->conditions = check->conditions;
	event->reason = verdict->reason;
	event->guard = verdict->guard;
	event->line = PD_ORIGIN_LINE(verdict->origin);
	event->flags = (check->flags & PD_CHECK_DIRECTORY ? PD_EVENT_DIRECTORY : 0) |
	               (check->flags & PD_CHECK_CREATES ? PD_EVENT_CREATES : 0);
	/* A block's lines lie one after another, so these need no look-up. */
	pd_copy(event->boundary, PD_NAME_SIZE, pd_address(block) + PD_LINE_NAME * PD_LINE);
	if (event->line)
		pd_copy(event->source, PD_SOURCE_SIZE,
		        pd_address(block) + (__u64)block->sources * PD_LINE +
		                (__u64)PD_ORIGIN_SOURCE(verdict->origin) * PD_SOURCE_SIZE);
	if (verdict->running)
		pd_copy(&event->program, sizeof(event->program),
		        pd_address(block) + (__u64)block->programs * PD_LINE +
		                (verdict->running - 1) * sizeof(struct pd_program));
	if (!(check->flags & PD_CHECK_NO_TASK)) {
		__u64 task = bpf_get_current_task();

		event->pid = PEEK(task_struct, task, tgid);
		event->uid = PEEK(cred, PEEK(task_struct, task, real_cred), uid.val);
		pd_copy_text(event->comm, sizeof(event->comm) - 1, task + OFFSET(task_struct, comm));
	}
}

/* Fills a cleared draft with its text, and digests all but the times and counts. */
PD_INLINE void pd_format_event(const struct pd_block *block, struct pd_event_draft *draft)
{
	const struct pd_check *check = &draft->check;

	pd_format_verdict(check, &draft->verdict, block, &draft->event);
	draft->instance.cgroup = check->subject.cgroup;
	draft->instance.levels = PD_INSTANCE_LEVEL(check->subject.instance);
	draft->instance.end = PD_CGROUP_TEXT;
	pd_begin_object(check, draft);
	PD_LOOP_OVER(PD_MAX_FORMAT_TURNS, pd_format_turn, draft);
	pd_end_object(check, draft);
}

#endif
