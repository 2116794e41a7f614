/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a cgroup to its instances. A cgroup is never renamed and its ID is not reused, so the answer depends
 * only on the ID and the policy's generation. It is remembered under both; a lost entry costs only time.
 */
#ifndef PADDOCK_CORE_INSTANCES_H
#define PADDOCK_CORE_INSTANCES_H

#include "bpf-lsm/match/select.h"

struct pd_subject {
	__u64 cgroup;
	__u64 id;
	__u32 generation;
	__u32 instance; /* the one being asked */
};

struct pd_known_cgroup {
	__u64 sequence;
	__u64 id;
	__u32 generation;
	__u32 count; /* one more than can stack if there are too many */
	__u32 instance[PD_MAX_STACKED];
	__u64 unused;
};

#define PD_KNOWN_CGROUP_BITS 13

#define PRIVATE_ARRAY(name, value_type, entries) \
	struct { \
		__uint(type, BPF_MAP_TYPE_ARRAY); \
		__uint(max_entries, entries); \
		__type(key, __u32); \
		__type(value, value_type); \
	} name SEC(".maps")

PRIVATE_ARRAY(known_cgroups, struct pd_known_cgroup, 1 << PD_KNOWN_CGROUP_BITS);

/*
 * Programs can be preempted, so a shared entry has a sequence number that is odd while it is written. Nobody
 * waits: a writer that loses gives up, and a reader works the answer out. x86-64 keeps loads and stores in
 * order.
 */
PD_INLINE bool pd_write_begin(__u64 *sequence)
{
	__u64 even = READ_ONCE(*sequence) & ~1ULL;

	return __sync_val_compare_and_swap(sequence, even, even + 1) == even;
}

PD_INLINE void pd_write_end(__u64 *sequence)
{
	barrier();
	WRITE_ONCE(*sequence, *sequence + 1);
}

PD_INLINE __u64 pd_read_begin(const __u64 *sequence)
{
	__u64 even = READ_ONCE(*sequence) & ~1ULL;

	barrier();
	return even;
}

PD_INLINE bool pd_read_holds(const __u64 *sequence, __u64 begun)
{
	barrier();
	return READ_ONCE(*sequence) == begun;
}

PD_INLINE __u64 pd_ancestor(__u64 cgroup, __u32 level)
{
	return pd_peek(cgroup + OFFSET(cgroup, ancestors) + level * sizeof(__u64), sizeof(__u64));
}

PD_INLINE __u64 pd_cgroup_id(__u64 cgroup)
{
	return PEEK(kernfs_node, PEEK(cgroup, cgroup, kn), id);
}

PD_INLINE __u64 pd_cgroup_name(__u64 cgroup)
{
	return PEEK(kernfs_node, PEEK(cgroup, cgroup, kn), name);
}

PD_INLINE bool pd_cgroup_is_live(__u64 cgroup)
{
	return PEEK(cgroup, cgroup, self.flags) & K_CSS_ONLINE;
}

PD_INLINE __u64 pd_instance_top(const struct pd_subject *subject)
{
	return pd_ancestor(subject->cgroup, PD_INSTANCE_LEVEL(subject->instance));
}

PD_INLINE pd_table pd_instance_table(const struct pd_subject *subject)
{
	return pd_table_at(subject->generation, PD_INSTANCE_BLOCK(subject->instance));
}

PD_INLINE pd_table pd_index_table(__u32 generation)
{
	const struct pd_image *image = pd_line(pd_table_at(generation, 0), 0);

	return pd_table_at(generation, image ? image->index : PD_NO_LINE);
}

PD_INLINE bool pd_was_made_inside(__u64 cgroup, __u64 id)
{
	/* Sockets keep a removed cgroup alive, after we have forgotten who made it. */
	return bpf_map_lookup_elem(&made_cgroups, &id) || !pd_cgroup_is_live(cgroup);
}

/* The stages of one level. */
enum pd_resolving_stage {
	PD_FINDING_BINDINGS,
	PD_MATCHING_NAME,
	PD_SELECTING,
};

struct pd_resolving {
	struct pd_stack stack;
	struct pd_scan scan; /* of the index block, at the selectors' state */
	__u64 cgroup;
	__u32 bindings; /* their first step */
	__u16 levels;
	__u16 stage;
};

/* Returns false if there is none, or none from here down can matter. */
PD_INLINE bool pd_resolve_next_level(struct pd_resolving *resolving)
{
	struct pd_scan *scan = &resolving->scan;
	__u64 ancestor, node, id;

	if (resolving->stack.level >= resolving->levels ||
	    (!scan->state.transitions && !scan->state.outcome && resolving->bindings == PD_STEP_FINAL))
		return false;
	ancestor = pd_ancestor(resolving->cgroup, resolving->stack.level + 1);
	node = PEEK(cgroup, ancestor, kn);
	if (scan->state.transitions)
		scan->bytes = PEEK(kernfs_node, node, name);
	id = PEEK(kernfs_node, node, id);
	pd_begin_key(scan, resolving->bindings, pd_binding_key(id));
	pd_begin_level(&resolving->stack, pd_was_made_inside(ancestor, id));
	return true;
}

PD_LOOP_BODY(pd_resolve_turn, struct pd_resolving, resolving)
{
	struct pd_scan *scan = &resolving->scan;

	if (pd_advance_scan(scan))
		return false;
	if (resolving->stage == PD_MATCHING_NAME) {
		pd_end_name(scan);
		resolving->stack.cursor.line = scan->state.outcome;
		resolving->stage = PD_SELECTING;
		PD_REREAD();
	}
	if (resolving->stage == PD_SELECTING) {
		if (pd_select_next(scan->table, &resolving->stack))
			return false;
		if (!pd_resolve_next_level(resolving))
			return true;
		resolving->stage = PD_FINDING_BINDINGS;
		if (!(scan->step & PD_STEP_FINAL))
			return false;
	}
	resolving->stack.bindings = pd_step_result(scan->step);
	pd_begin_name(scan, PD_UNTIL_NUL);
	resolving->stage = PD_MATCHING_NAME;
	return false;
}

PD_INLINE struct pd_known_cgroup *pd_known_cgroup(__u64 id)
{
	return pd_element(&known_cgroups, (__u32)id * 0x9e3779b1U >> (32 - PD_KNOWN_CGROUP_BITS));
}

/* `found` gets the number of instances in its high half, and the one at `position`, or 0, in the low. */
PD_INLINE bool pd_recall_instance(__u64 id, __u32 generation, __u32 position, __u64 *found)
{
	const struct pd_known_cgroup *known = pd_known_cgroup(id);
	__u64 begun;

	if (!known)
		return false;
	begun = pd_read_begin(&known->sequence);
	*found = (__u64)known->count << 32 | known->instance[position % PD_MAX_STACKED];
	return known->id == id && known->generation == generation && pd_read_holds(&known->sequence, begun);
}

/* Each of a level's two lists has at most a selection and an exception of each boundary. */
#define PD_MAX_RESOLVING_TURNS (PD_MAX_LEVELS * (2 * PD_MAX_SCAN_TURNS + 4 * PD_MAX_BOUNDARIES))

/* Returns what pd_recall_instance() finds. It allocates nothing and takes no lock, so it cannot fail. */
PD_FUNCTION __u64 pd_resolve(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	struct pd_resolving resolving;
	struct pd_known_cgroup *known;
	const struct pd_block *index;
	__u64 found, count;

	if (pd_recall_instance(id, generation, position, &found))
		return found;
	resolving =
	        (struct pd_resolving){.scan.step = PD_STEP_FINAL, .cgroup = cgroup, .stage = PD_SELECTING};
	count = PEEK(cgroup, cgroup, level);
	resolving.levels = count < PD_MAX_LEVELS ? count : PD_MAX_LEVELS;
	resolving.scan.table = pd_index_table(generation);
	PD_REREAD();
	resolving.bindings = pd_space_start(resolving.scan.table, PD_SPACE_BINDING);
	PD_REREAD();
	index = pd_line(resolving.scan.table, PD_LINE_BLOCK);
	if (!index)
		return 0;
	resolving.scan.state = index->selectors;
	PD_LOOP(PD_MAX_RESOLVING_TURNS, pd_resolve_turn, &resolving);
	count = resolving.stack.overflow && resolving.stack.count ? PD_MAX_STACKED + 1
	                                                          : resolving.stack.count;

	known = pd_known_cgroup(id);
	if (known && pd_write_begin(&known->sequence)) {
		known->id = id;
		known->generation = generation;
		known->count = count;
		__builtin_memcpy(known->instance, resolving.stack.instance, sizeof(known->instance));
		pd_write_end(&known->sequence);
	}
	return count << 32 | resolving.stack.instance[position % PD_MAX_STACKED];
}

/* The first instance, as pd_resolve() gives it, without a call in the common case. */
PD_INLINE __u64 pd_first_instance(__u64 cgroup, __u64 id, __u32 generation)
{
	__u64 found;

	return pd_recall_instance(id, generation, 0, &found) ? found : pd_resolve(cgroup, id, generation, 0);
}

PD_INLINE __u32 pd_instance_at(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	return pd_resolve(cgroup, id, generation, position);
}

PD_INLINE __u32 pd_generation(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live ? READ_ONCE(live->generation) : 0;
}

#endif
