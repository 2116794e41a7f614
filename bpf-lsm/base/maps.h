/* SPDX-License-Identifier: GPL-2.0-only */
/* The pinned maps, whose contents abi/state.h describes, and what declares the others. */
#ifndef PADDOCK_MAPS_H
#define PADDOCK_MAPS_H

#include "bpf-lsm/base/kernel.h"
#include "bpf-lsm/abi/state.h"

/* Belongs to one build of the programs, so its format may change freely. */
#define PRIVATE_ARRAY(name, value_type, entries) \
	struct { \
		__uint(type, BPF_MAP_TYPE_ARRAY); \
		__uint(max_entries, entries); \
		__type(key, __u32); \
		__type(value, value_type); \
	} name SEC(".maps")

#define PINNED_ARRAY(name, value_type, entries, flags) \
	struct { \
		__uint(type, BPF_MAP_TYPE_ARRAY); \
		__uint(map_flags, flags); \
		__uint(max_entries, entries); \
		__type(key, __u32); \
		__type(value, value_type); \
		__uint(pinning, LIBBPF_PIN_BY_NAME); \
	} name SEC(".maps")

#define PINNED_HASH(name, value_type, entries) \
	struct { \
		__uint(type, BPF_MAP_TYPE_HASH); \
		__uint(map_flags, BPF_F_NO_PREALLOC); \
		__uint(max_entries, entries); \
		__type(key, __u64); \
		__type(value, value_type); \
		__uint(pinning, LIBBPF_PIN_BY_NAME); \
	} name SEC(".maps")

PINNED_ARRAY(control, struct pd_control, 1, BPF_F_MMAPABLE);
/* The one entry of `control`, which a program reaches this way with no look-up. The loader joins the two. */
struct pd_control live SEC(PD_CONTROL_SECTION);
PINNED_ARRAY(events, struct pd_event, PD_EVENT_SLOTS, BPF_F_MMAPABLE);
PINNED_ARRAY(log_head, struct pd_log_head, 1, 0);
PINNED_HASH(counters, struct pd_counters, PD_MAX_COUNTERS);
PINNED_HASH(accounts, struct pd_account, PD_MAX_ACCOUNTS);
PINNED_HASH(ipc_owners, struct pd_ipc_owner, PD_MAX_TRACKED);
PINNED_HASH(signal_senders, struct pd_sender, PD_MAX_TRACKED);
PINNED_HASH(made_cgroups, __u8, PD_MAX_TRACKED);
PINNED_HASH(shares, struct pd_share, PD_MAX_TENANTS);
PINNED_HASH(charges, __u64, PD_MAX_TRACKED + PD_MAX_ACCOUNTS);
PINNED_ARRAY(record_tenants, __u64, PD_EVENT_SLOTS, 0);
PINNED_ARRAY(hook_taints, __u32, PD_TAINT_SLOTS, 0);
PINNED_HASH(unmounted, struct pd_former_mount, PD_MAX_UNMOUNTED);
PINNED_HASH(address_books, struct pd_address_book, PD_MAX_TRACKED);
PINNED_HASH(outsides, struct pd_outside, PD_MAX_TRACKED);

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, PD_MAX_TRACKED);
	__type(key, struct pd_learned_key);
	__type(value, struct pd_learned);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} learned SEC(".maps");

struct image_map {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_INNER_MAP | BPF_F_MMAPABLE | BPF_F_RDONLY_PROG);
	__uint(max_entries, 1);
	__uint(key_size, 4);
	__uint(value_size, PD_LINE);
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 2);
	__type(key, __u32);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__array(values, struct image_map);
} tables SEC(".maps");

struct tap_map {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__uint(max_entries, PD_MAX_TAPS);
	__type(key, __u64);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__array(values, struct tap_map);
} taps SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct pd_pass);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} passes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct pd_task_programs);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} entered_programs SEC(".maps");

/*
 * The entry that the top bits of a hash pick in a cache. Caches are plain arrays, whose size is a power of
 * two, since those need no look-up. The barrier keeps clang from working the address out again for each
 * field.
 */
#define PD_ENTRY(cache, hash) \
	({ \
		typeof(*(cache)) *entry = \
		        &(cache)[(hash) >> (64 - __builtin_ctz(sizeof(cache) / sizeof(*entry)))]; \
\
		barrier_var(entry); \
		entry; \
	})

PD_INLINE void *pd_element(void *array, __u32 index)
{
	return bpf_map_lookup_elem(array, &index);
}

#endif
