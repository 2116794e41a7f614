/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts a check into words. Cgroups and policies may be gone by the time it is read, so it holds all its text.
 */
#ifndef PADDOCK_CORE_RECORD_H
#define PADDOCK_CORE_RECORD_H

#include "bpf-lsm/core/check.h"

#define PD_LONGEST_NAME 255
#define PD_DRAFTS 128

/* Too big for the stack. Programs are preempted, so a draft is claimed, not per CPU. */
struct pd_draft {
	__u64 claimed;
	struct pd_event event;
	char slack[PD_LONGEST_NAME + 1]; /* the verifier sees a name's place and length apart */
};

PRIVATE_ARRAY(drafts, struct pd_draft, PD_DRAFTS);

struct pd_spelling {
	struct pd_climber climber;
	__u64 draft;
};

/* Paths are written from their end. */
PD_LOOP_BODY(pd_spell_hop, struct pd_spelling, spelling)
{
	struct pd_draft *draft = pd_element(&drafts, spelling->draft);
	__u64 dentry = spelling->climber.dentry, length, start;
	int hop = pd_hop(&spelling->climber, &(struct pd_end){0});

	if (!draft || hop != PD_HOP_NAME)
		return hop != PD_HOP_AGAIN;
	length = PEEK(dentry, dentry, d_name.len);
	start = draft->event.text_start - length - 1;
	PD_OPAQUE(length);
	PD_OPAQUE(start);
	if (length > PD_LONGEST_NAME || start >= PD_OBJECT_TEXT) {
		draft->event.flags |= PD_EVENT_OBJECT_CUT;
		return true;
	}
	draft->event.text[start] = '/';
	pd_copy(draft->event.text + start + 1, length, PEEK(dentry, dentry, d_name.name));
	draft->event.text_start = start;
	return false;
}

PD_FUNCTION int pd_spell_path(__u32 index, __u64 mount, __u64 dentry)
{
	struct pd_draft *draft = pd_element(&drafts, index);
	struct pd_spelling spelling = {.draft = index};

	if (!draft)
		return 0;
	draft->event.text_start = PD_OBJECT_TEXT;
	pd_climber_enter(&spelling.climber, &(struct pd_end){0}, mount, dentry);
	PD_LOOP(4 * PD_MAX_DEPTH, pd_spell_hop, &spelling);
	if (draft->event.text_start == PD_OBJECT_TEXT) {
		draft->event.text_start = PD_OBJECT_TEXT - 1;
		draft->event.text[PD_OBJECT_TEXT - 1] = '/';
	}
	draft->event.text_length = PD_OBJECT_TEXT - draft->event.text_start;
	return 0;
}

struct pd_cgroup_spelling {
	__u64 cgroup;
	__u32 draft, level;
	__u32 position, end; /* counted from the start of the event's `cgroup`, which `text` follows */
};

PD_LOOP_BODY(pd_spell_level, struct pd_cgroup_spelling, spelling)
{
	struct pd_draft *draft = pd_element(&drafts, spelling->draft);
	__u64 name = pd_cgroup_name(pd_ancestor(spelling->cgroup, ++spelling->level));
	__u64 position = spelling->position, length = pd_measure(name, NULL);

	PD_OPAQUE(position);
	PD_OPAQUE(length);
	if (!draft || length > PD_LONGEST_NAME || position >= PD_CGROUP_TEXT + PD_OBJECT_TEXT ||
	    spelling->position + 1 + length >= spelling->end) {
		spelling->end = 0;
		return true;
	}
	draft->event.cgroup[position] = '/';
	pd_copy(draft->event.cgroup + position + 1, length, name);
	spelling->position += 1 + length;
	return false;
}

/* Returns the position after the path. */
PD_FUNCTION int pd_spell_cgroup(__u32 index, __u64 cgroup, __u32 position, __u32 end)
{
	struct pd_cgroup_spelling spelling = {
	        .cgroup = cgroup, .draft = index, .position = position, .end = end};
	struct pd_draft *draft = pd_element(&drafts, index);

	PD_LOOP(PEEK(cgroup, cgroup, level) % PD_MAX_DEPTH, pd_spell_level, &spelling);
	if (draft && !spelling.end && !position)
		draft->event.flags |= PD_EVENT_CGROUP_CUT;
	return spelling.position;
}

PD_INLINE void pd_copy_line(char *to, pd_table table, __u32 line)
{
	const struct pd_name *from = pd_line(table, line);

	if (from)
		bpf_probe_read_kernel(to, sizeof(*from), from);
}

#define PD_CGROUP_MOUNT "/sys/fs/cgroup"

/* The object, unless it has a path. */
PD_FUNCTION int pd_spell_object(const struct pd_check *check, __u32 index)
{
	struct pd_draft *draft = pd_element(&drafts, index);
	struct pd_event *event;

	if (!check || !draft)
		return 0;
	event = &draft->event;
	if (check->kind == PD_KIND_UNIX_ABSTRACT) {
		event->text_length = check->length % (PD_LONGEST_NAME + 1);
		pd_copy(event->text, check->length % (PD_LONGEST_NAME + 1), check->bytes);
	} else if (check->kind == PD_KIND_PEER) {
		event->key[0] = check->peer_type;
		if (check->peer_type != PD_PEER_BOUNDARY)
			return 0;
		pd_copy_line(event->text, pd_table_at(check->subject.generation, check->peer_block),
		             PD_LINE_NAME);
		event->text_length = pd_measure(pd_address(event->text), NULL);
	} else if (check->kind != PD_KIND_MEMFD) {
		__builtin_memcpy(event->key, check->key.word, sizeof(event->key));
	}
	return 0;
}

PD_FUNCTION int pd_spell_verdict(const struct pd_check *check, const struct pd_verdict *verdict, __u32 index)
{
	struct pd_draft *draft = pd_element(&drafts, index);
	const struct pd_block *block;
	struct pd_event *event;
	pd_table table;

	if (!check || !verdict || !draft)
		return 0;
	event = &draft->event;
	table = pd_instance_table(&check->subject);
	block = pd_line(table, PD_LINE_BLOCK);
	event->verb = check->verb;
	event->right = check->right;
	event->kind = check->kind;
	event->conditions = check->conditions;
	event->reason = verdict->reason;
	event->guard = verdict->guard;
	event->line = PD_ORIGIN_LINE(verdict->origin);
	event->flags = (check->flags & PD_CHECK_DIRECTORY ? PD_EVENT_DIRECTORY : 0) |
	               (check->flags & PD_CHECK_CREATES ? PD_EVENT_CREATES : 0);
	if (block && event->line) {
		__u32 line = block->sources + PD_ORIGIN_SOURCE(verdict->origin) * (PD_SOURCE_SIZE / PD_LINE);

		pd_copy_line(event->source, table, line);
		pd_copy_line(event->source + PD_LINE, table, line + 1);
	}
	pd_copy_line(event->boundary, table, PD_LINE_NAME);
	if (!(check->flags & PD_CHECK_NO_TASK)) {
		__u64 task = bpf_get_current_task();

		event->pid = PEEK(task_struct, task, tgid);
		event->uid = PEEK(cred, PEEK(task_struct, task, real_cred), uid.val);
		bpf_probe_read_kernel_str(event->comm, sizeof(event->comm),
		                          (void *)task + OFFSET(task_struct, comm));
	}
	return 0;
}

/* Fills a cleared draft with all but the times and counts. */
PD_INLINE void pd_spell_event(const struct pd_check *check, const struct pd_verdict *verdict,
                              struct pd_event *event, __u32 index)
{
	const __u32 mount_length = sizeof(PD_CGROUP_MOUNT) - 1;

	pd_spell_verdict(check, verdict, index);
	pd_spell_cgroup(index, pd_instance_top(&check->subject), 0, PD_CGROUP_TEXT);
	if (check->flags & PD_CHECK_CGROUP_OBJECT) {
		__builtin_memcpy(event->text, PD_CGROUP_MOUNT, mount_length);
		event->text_length = pd_spell_cgroup(index, check->peer, PD_CGROUP_TEXT + mount_length,
		                                     PD_CGROUP_TEXT + PD_OBJECT_TEXT) -
		                     PD_CGROUP_TEXT;
	} else if (check->kind == PD_KIND_FILE || check->kind == PD_KIND_FOREIGN ||
	           check->kind == PD_KIND_UNIX_PATH) {
		pd_spell_path(index, check->mount, check->dentry);
	} else {
		pd_spell_object(check, index);
	}
}

#endif
