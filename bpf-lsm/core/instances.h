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
	union {
		struct {
			__u32 generation;
			__u32 instance; /* the one being asked */
		};
		__u64 generation_and_instance;
	};
};

struct pd_cached_cgroup {
	__u64 sequence;
	__u64 id;
	__u32 generation, unused;
	__u64 count_and_tenant; /* a PD_FOUND(). The count is one more than can stack if there are too many.
	                         */
	__u32 instance[PD_MAX_STACKED];
};

#define PD_CGROUP_CACHE_BITS 13

static struct pd_cached_cgroup cgroup_cache[1 << PD_CGROUP_CACHE_BITS];

PD_INLINE __u64 pd_instance_top(const struct pd_subject *subject)
{
	return pd_ancestor(subject->cgroup, PD_INSTANCE_LEVEL(subject->instance));
}

PD_INLINE pd_table pd_instance_table(const struct pd_subject *subject)
{
	return pd_table_at(subject->generation, PD_INSTANCE_BLOCK(subject->instance));
}

/* Generation and block, in one word. */
PD_INLINE __u64 pd_policy_of(const struct pd_subject *subject)
{
	return subject->generation_and_instance & ((__u64)PD_INSTANCE_BLOCK(-1U) << 32 | -1U);
}

/* The ID of the instance's boundary, or 0. */
PD_INLINE __u64 pd_boundary_of(const struct pd_subject *subject)
{
	const struct pd_block *block = pd_own_line(pd_instance_table(subject), PD_LINE_BLOCK);

	return block ? block->id : 0;
}

PD_INLINE pd_table pd_index_table(__u32 generation)
{
	const struct pd_image *image = pd_own_line(pd_table_at(generation, 0), 0);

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
	PD_CHOOSING_TENANT, /* once, after the last level of the last index block */
};

struct pd_resolving {
	struct pd_stack stack;
	struct pd_scan scan; /* of the index block, at the selectors' state */
	__u64 cgroup;
	__u32 index;      /* the first line of the index block in hand */
	__u32 next_index; /* the distance to the next, or 0 */
	__u32 bindings;   /* their first step */
	__u8 levels;
	__u8 stage;
	__u8 tenant; /* the top byte, which has the level and the mode, of the instance that stands for it */
};

/* Returns false if there is none, or none from here down can matter. */
PD_INLINE bool pd_resolve_next_level(struct pd_resolving *resolving)
{
	struct pd_scan *scan = &resolving->scan;
	__u64 ancestor, node, id;

	if (resolving->stack.level >= resolving->levels ||
	    (pd_is_dead_end(&scan->state) && resolving->bindings == PD_STEP_FINAL))
		return false;
	ancestor = pd_ancestor(resolving->cgroup, resolving->stack.level + 1);
	node = PEEK(cgroup, ancestor, kn);
	if (scan->state.transitions)
		scan->bytes = PEEK(kernfs_node, node, name);
	id = PEEK(kernfs_node, node, id);
	scan->step = resolving->bindings;
	if (!(scan->step & PD_STEP_FINAL))
		pd_begin_key(scan, resolving->bindings, pd_binding_key(id));
	pd_begin_level(&resolving->stack, pd_was_made_inside(ancestor, id));
	return true;
}

/* What a turn works on. The state is a caller's, so the verifier knows nothing of it. */
struct pd_resolver {
	struct pd_resolving *resolving;
	void *image;
};

/* An index block has no annex. */
PD_INLINE struct pd_lines pd_index_lines(const struct pd_resolver *resolver)
{
	return (struct pd_lines){.image = resolver->image, .first = resolver->resolving->index};
}

/* Returns false if the block cannot be read. */
PD_INLINE bool pd_begin_next_index(const struct pd_resolver *resolver)
{
	struct pd_resolving *resolving = resolver->resolving;
	const struct pd_block *index;
	struct pd_lines lines;

	resolving->index += resolving->next_index;
	lines = pd_index_lines(resolver);
	resolving->bindings = pd_space_start_in(&lines, PD_SPACE_BINDING);
	index = pd_lines_at(&lines, PD_LINE_BLOCK);
	if (!index)
		return false;
	pd_state_set(&resolving->scan.state, &index->selectors);
	resolving->next_index = index->next_index;
	pd_begin_at_root(&resolving->stack);
	return true;
}

/* After an index block's last level. Returns whether anything is left to do, and can be done. */
PD_INLINE bool pd_end_index(const struct pd_resolver *resolver)
{
	struct pd_resolving *resolving = resolver->resolving;

	if (resolving->next_index)
		return pd_begin_next_index(resolver);
	resolving->stage = PD_CHOOSING_TENANT;
	pd_begin_at_root(&resolving->stack);
	resolving->tenant = resolving->stack.instance[0] >> 24;
	return ++resolving->stack.level < resolving->stack.count;
}

#define PD_TENANT_INSTANCE(tenant) ((__u32)(tenant) << 24)

/* Enforcing before audit mode. Then the innermost that no confined task made, or else the outermost. */
PD_INLINE int pd_tenant_rank(__u32 instance)
{
	int level = PD_INSTANCE_LEVEL(instance);

	return (instance & PD_INSTANCE_AUDITS ? 0 : 4 * PD_MAX_LEVELS) +
	       (PD_INSTANCE_NAMED(instance) ? level : -level);
}

/* Takes one instance, for which the stack's `level` now counts. Returns whether more are left. */
PD_INLINE bool pd_consider_tenant(struct pd_resolving *resolving)
{
	__u32 instance = resolving->stack.instance[resolving->stack.level % PD_MAX_STACKED];

	if (pd_tenant_rank(instance) > pd_tenant_rank(PD_TENANT_INSTANCE(resolving->tenant)))
		resolving->tenant = instance >> 24;
	return ++resolving->stack.level < resolving->stack.count;
}

static long pd_resolve_turn(__u64 iteration, const struct pd_resolver *resolver)
{
	struct pd_resolving *resolving = resolver->resolving;
	struct pd_lines lines = pd_index_lines(resolver);
	struct pd_scan *scan = &resolving->scan;

	if (pd_advance_scan(&lines, scan))
		return false;
	if (resolving->stage == PD_CHOOSING_TENANT)
		return !pd_consider_tenant(resolving);
	if (resolving->stage == PD_MATCHING_COMPONENT) {
		pd_end_component(&lines, scan);
		resolving->stack.cursor.line = scan->state.outcome;
		resolving->stage = PD_SELECTING;
		PD_SAVE_STACK();
	}
	if (resolving->stage == PD_SELECTING) {
		if (pd_select_next(&lines, &resolving->stack))
			return false;
		if (!pd_resolve_next_level(resolving))
			return !pd_end_index(resolver);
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
	return PD_ENTRY(cgroup_cache, id * PD_MIX);
}

/* What is known of a cgroup, in one word, since that is all that a function returns. It is 0 for an outsider.
 */
#define PD_FOUND(instance, count, tenant) ((instance) | (__u64)(count) << 32 | (__u64)(tenant) << 40)
#define PD_FOUND_COUNT(found) ((__u8)((found) >> 32))
#define PD_FOUND_TENANT(found) ((__u8)((found) >> 40))

/* `found` gets a PD_FOUND() with the instance at `position`, or 0 there. */
PD_INLINE bool pd_cgroup_cache_find(__u64 id, __u32 generation, __u32 position, __u64 *found)
{
	const struct pd_cached_cgroup *cached = pd_cached_cgroup(id);
	__u64 begun = pd_seq_read_begin(&cached->sequence);

	*found = cached->count_and_tenant | cached->instance[position % PD_MAX_STACKED];
	return cached->id == id && cached->generation == generation &&
	       pd_seq_read_is_valid(&cached->sequence, begun);
}

/* The most that bpf_loop() allows. The longest names at every level of every index block take under half. */
#define PD_MAX_RESOLVING_TURNS (1 << 23)

/*
 * The only two ways in which paddock fails open. If the index cannot be read, it cannot tell a confined task
 * from an outsider, and outsiders are never denied. Publishing never leaves the tables in such a state, so
 * something outside every boundary has damaged them. `status` shows the counts.
 */
PD_INLINE void pd_count_failing_open(bool index_was_read)
{
	__sync_fetch_and_add(index_was_read ? &live.unreadable_selectors : &live.unreadable_index, 1);
}

/* Returns whether it read all that it had to. */
PD_FUNCTION int pd_run_selectors(struct pd_resolving *resolving, __u32 generation)
{
	struct pd_resolver resolver = {resolving, pd_element(&tables, generation & 1)};
	const struct pd_image *header = resolver.image ? pd_element(resolver.image, 0) : NULL;
	__u64 levels;

	if (!resolving)
		return false;
	levels = PEEK(cgroup, resolving->cgroup, level);
	resolving->levels = levels < PD_MAX_LEVELS ? levels : PD_MAX_LEVELS;
	if (header)
		resolving->next_index = header->index;
	if (!header || !pd_begin_next_index(&resolver)) {
		pd_count_failing_open(false);
		return false;
	}
	bpf_loop(PD_MAX_RESOLVING_TURNS, pd_unknown_body(pd_resolve_turn), &resolver, 0);
	if (!resolving->stack.unreadable && resolving->stage == PD_CHOOSING_TENANT)
		return true;
	pd_count_failing_open(true);
	return false;
}

/* Returns what pd_cgroup_cache_find() finds. It allocates nothing and takes no lock, so no tenant can fail
 * it. */
PD_FUNCTION __u64 pd_resolve(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	struct pd_resolving resolving;
	struct pd_cached_cgroup *cached;
	__u64 found, count;
	bool is_whole;

	if (pd_cgroup_cache_find(id, generation, position, &found))
		return found;
	__builtin_memset(&resolving, 0, sizeof(resolving));
	resolving.scan.step = PD_STEP_FINAL;
	resolving.cgroup = cgroup;
	resolving.stage = PD_SELECTING;
	is_whole = pd_run_selectors(&resolving, generation);
	count = resolving.stack.overflow && resolving.stack.count ? PD_MAX_STACKED + 1
	                                                          : resolving.stack.count;

	cached = pd_cached_cgroup(id);
	if (is_whole && pd_seq_try_write(&cached->sequence)) {
		cached->id = id;
		cached->generation = generation;
		cached->count_and_tenant = PD_FOUND(0, count, resolving.tenant);
		__builtin_memcpy(cached->instance, resolving.stack.instance, sizeof(cached->instance));
		pd_seq_write_end(&cached->sequence);
	}
	return PD_FOUND(resolving.stack.instance[position % PD_MAX_STACKED], count, resolving.tenant);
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
	return READ_ONCE(live.generation);
}

PD_INLINE bool pd_image_has(enum pd_block_flag flag)
{
	__u32 generation = PD_BUILT(flag) ? pd_generation() : 0;
	const struct pd_image *image = generation ? pd_own_line(pd_table_at(generation, 0), 0) : NULL;

	return image && image->flags & flag;
}

#endif
