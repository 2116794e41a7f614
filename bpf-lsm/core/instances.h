/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a cgroup to its instances. A cgroup is never renamed and its ID is not reused, so the answer depends
 * only on the ID and the policy's generation. It is cached under both; a lost entry costs only time.
 */
#ifndef PADDOCK_CORE_INSTANCES_H
#define PADDOCK_CORE_INSTANCES_H

#include "bpf-lsm/base/seqcount.h"
#include "bpf-lsm/core/cgroups.h"
#include "bpf-lsm/match/select.h"

/* Who asks: a cgroup, under one generation of the policy. */
struct pd_subject {
	__u64 cgroup;
	__u64 id;
	__u32 generation;
	__u32 instance; /* the one being asked */
};

struct pd_cached_cgroup {
	__u64 sequence;
	__u64 id;
	__u32 generation;
	__u32 count; /* one more than can stack if there are too many */
	__u32 instance[PD_MAX_STACKED];
	__u64 unused;
};

#define PD_CGROUP_CACHE_BITS 13

PRIVATE_ARRAY(cgroup_cache, struct pd_cached_cgroup, 1 << PD_CGROUP_CACHE_BITS);

PD_INLINE __u64 pd_instance_top(const struct pd_subject *subject)
{
	return pd_ancestor(subject->cgroup, PD_INSTANCE_LEVEL(subject->instance));
}

PD_INLINE pd_table pd_instance_table(const struct pd_subject *subject)
{
	return pd_table_at(subject->generation, PD_INSTANCE_BLOCK(subject->instance));
}

/* The ID of the instance's boundary, or 0. */
PD_INLINE __u64 pd_boundary_of(const struct pd_subject *subject)
{
	const struct pd_block *block = pd_line(pd_instance_table(subject), PD_LINE_BLOCK);

	return block ? block->id : 0;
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

/*
 * One loop goes through all levels, and through these stages of each. Nested loops would be plainer, but each
 * takes a frame, and the stack has no room for them.
 */
enum pd_resolving_stage {
	PD_FINDING_BINDINGS,
	PD_MATCHING_COMPONENT,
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
	if (resolving->stage == PD_MATCHING_COMPONENT) {
		pd_end_component(scan);
		resolving->stack.cursor.line = scan->state.outcome;
		resolving->stage = PD_SELECTING;
		PD_SAVE_STACK();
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
	pd_begin_component(scan, PD_UNTIL_NUL);
	resolving->stage = PD_MATCHING_COMPONENT;
	return false;
}

PD_INLINE struct pd_cached_cgroup *pd_cached_cgroup(__u64 id)
{
	return pd_element(&cgroup_cache, (__u32)id * 0x9e3779b1U >> (32 - PD_CGROUP_CACHE_BITS));
}

/* `found` gets the number of instances in its high half, and the one at `position`, or 0, in the low. */
PD_INLINE bool pd_cgroup_cache_find(__u64 id, __u32 generation, __u32 position, __u64 *found)
{
	const struct pd_cached_cgroup *cached = pd_cached_cgroup(id);
	__u64 begun;

	if (!cached)
		return false;
	begun = pd_seq_read_begin(&cached->sequence);
	*found = (__u64)cached->count << 32 | cached->instance[position % PD_MAX_STACKED];
	return cached->id == id && cached->generation == generation &&
	       pd_seq_read_is_valid(&cached->sequence, begun);
}

/* Each of a level's two lists has at most a selection and an exception of each boundary. */
#define PD_MAX_RESOLVING_TURNS (PD_MAX_LEVELS * (2 * PD_MAX_SCAN_TURNS + 4 * PD_MAX_BOUNDARIES))

/*
 * The only two ways in which paddock fails open. If the index cannot be read, it cannot tell a confined task
 * from an outsider, and outsiders are never denied. Publishing never leaves the tables in such a state, so
 * something outside every boundary has damaged them. `status` shows the counts.
 */
PD_INLINE void pd_count_failing_open(bool index_was_read)
{
	struct pd_control *live = pd_element(&control, 0);

	if (live)
		__sync_fetch_and_add(index_was_read ? &live->unreadable_selectors : &live->unreadable_index,
		                     1);
}

/* Returns what pd_cgroup_cache_find() finds. It allocates nothing and takes no lock, so no tenant can fail
 * it. */
PD_FUNCTION __u64 pd_resolve(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	struct pd_resolving resolving;
	struct pd_cached_cgroup *cached;
	const struct pd_block *index;
	__u64 found, count;

	if (pd_cgroup_cache_find(id, generation, position, &found))
		return found;
	resolving =
	        (struct pd_resolving){.scan.step = PD_STEP_FINAL, .cgroup = cgroup, .stage = PD_SELECTING};
	count = PEEK(cgroup, cgroup, level);
	resolving.levels = count < PD_MAX_LEVELS ? count : PD_MAX_LEVELS;
	resolving.scan.table = pd_index_table(generation);
	PD_SAVE_STACK();
	resolving.bindings = pd_space_start(resolving.scan.table, PD_SPACE_BINDING);
	PD_SAVE_STACK();
	index = pd_line(resolving.scan.table, PD_LINE_BLOCK);
	if (!index) {
		pd_count_failing_open(false);
		return 0;
	}
	resolving.scan.state = index->selectors;
	PD_LOOP(PD_MAX_RESOLVING_TURNS, pd_resolve_turn, &resolving);
	count = resolving.stack.overflow && resolving.stack.count ? PD_MAX_STACKED + 1
	                                                          : resolving.stack.count;

	cached = pd_cached_cgroup(id);
	if (resolving.stack.unreadable) {
		pd_count_failing_open(true);
	} else if (cached && pd_seq_try_write(&cached->sequence)) {
		cached->id = id;
		cached->generation = generation;
		cached->count = count;
		__builtin_memcpy(cached->instance, resolving.stack.instance, sizeof(cached->instance));
		pd_seq_write_end(&cached->sequence);
	}
	return count << 32 | resolving.stack.instance[position % PD_MAX_STACKED];
}

/* The first instance, as pd_resolve() gives it, without a call in the common case. */
PD_INLINE __u64 pd_first_instance(__u64 cgroup, __u64 id, __u32 generation)
{
	__u64 found;

	return pd_cgroup_cache_find(id, generation, 0, &found) ? found
	                                                       : pd_resolve(cgroup, id, generation, 0);
}

/* 0 past the last. */
PD_INLINE __u32 pd_instance_at(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	return pd_resolve(cgroup, id, generation, position);
}

/* 0 until a policy is published. */
PD_INLINE __u32 pd_generation(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live ? READ_ONCE(live->generation) : 0;
}

#endif
