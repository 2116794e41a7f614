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

struct pd_measuring {
	__u64 text;
	__u64 digest;
	__u64 length;
};

PD_LOOP_BODY(pd_measure_piece, struct pd_measuring, measuring)
{
	__u64 words[3] = {0};
	long size = bpf_probe_read_kernel_str(words, 2 * sizeof(__u64) + 1,
	                                      (void *)measuring->text + measuring->length);

	if (size <= 1)
		return true;
	measuring->length += size - 1;
	measuring->digest = pd_mix(pd_mix(measuring->digest, words[0]), words[1]);
	return size <= (long)(2 * sizeof(__u64));
}

/* The length of a kernel string. Mixes its text into `digest`, if that is given. */
PD_FUNCTION __u32 pd_measure(__u64 text, __u64 *digest)
{
	struct pd_measuring measuring = {.text = text, .digest = digest ? *digest : 0};

	PD_LOOP(PD_MAX_SCAN / 16, pd_measure_piece, &measuring);
	if (digest)
		*digest = pd_mix(measuring.digest, measuring.length);
	return measuring.length;
}

struct pd_resolving {
	struct pd_stack stack;
	struct pd_state state;
	__u64 cgroup;
};

PD_FUNCTION __u64 pd_name_at(__u64 cgroup, __u32 level)
{
	return pd_cgroup_name(pd_ancestor(cgroup, level));
}

PD_FUNCTION __u64 pd_id_at(__u64 cgroup, __u32 level)
{
	return pd_cgroup_id(pd_ancestor(cgroup, level));
}

PD_FUNCTION int pd_was_made_inside(__u64 cgroup, __u32 level)
{
	__u64 id = pd_id_at(cgroup, level);

	if (bpf_map_lookup_elem(&made_cgroups, &id))
		return true;
	/* Sockets keep a removed cgroup alive, after we have forgotten who made it. */
	return !pd_cgroup_is_live(pd_ancestor(cgroup, level));
}

PD_LOOP_BODY(pd_resolve_level, struct pd_resolving, resolving)
{
	struct pd_stack *stack = &resolving->stack;
	__u32 bindings;

	if (resolving->state.fan) {
		__u64 name = pd_name_at(resolving->cgroup, stack->level + 1);

		pd_step_name(&stack->index, &resolving->state, name, pd_measure(name, NULL));
	}
	bindings = pd_find_bindings(stack->index, pd_id_at(resolving->cgroup, stack->level + 1));
	pd_select_level(stack, resolving->state.outcome, bindings,
	                pd_was_made_inside(resolving->cgroup, stack->level + 1));
	return false;
}

PD_INLINE struct pd_known_cgroup *pd_known_cgroup(__u64 id)
{
	return pd_element(&known_cgroups, (__u32)id * 0x9e3779b1U >> (32 - PD_KNOWN_CGROUP_BITS));
}

/* It allocates nothing and takes no lock, so it cannot fail. */
PD_FUNCTION __u64 pd_resolve(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	struct pd_resolving resolving = {.stack.index = pd_index_table(generation), .cgroup = cgroup};
	const struct pd_block *index = pd_line(resolving.stack.index, PD_LINE_BLOCK);
	struct pd_known_cgroup *known;
	__u64 count;

	if (!index)
		return 0;
	resolving.state = index->selectors;
	count = PEEK(cgroup, cgroup, level);
	PD_LOOP(count < PD_MAX_LEVELS ? count : PD_MAX_LEVELS, pd_resolve_level, &resolving);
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

/* The number of instances in the high half, and the one at `position`, or 0, in the low. */
PD_INLINE __u64 pd_find_instance(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	const struct pd_known_cgroup *known = pd_known_cgroup(id);

	if (known) {
		__u64 begun = pd_read_begin(&known->sequence);
		__u64 found = (__u64)known->count << 32 | known->instance[position % PD_MAX_STACKED];

		if (known->id == id && known->generation == generation &&
		    pd_read_holds(&known->sequence, begun))
			return found;
	}
	return pd_resolve(cgroup, id, generation, position);
}

PD_FUNCTION __u32 pd_instance_at(__u64 cgroup, __u64 id, __u32 generation, __u32 position)
{
	return pd_find_instance(cgroup, id, generation, position);
}

PD_INLINE __u32 pd_generation(void)
{
	const struct pd_control *live = pd_element(&control, 0);

	return live ? READ_ONCE(live->generation) : 0;
}

#endif
