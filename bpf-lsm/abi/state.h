/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the pinned maps hold besides the tables. All of it outlasts a change of policy and an upgrade, during
 * which two builds' programs write it side by side. So no value ever changes its size: new state goes into an
 * unused field, or into a new map, which the loader makes when it is missing.
 */
#ifndef PADDOCK_STATE_H
#define PADDOCK_STATE_H

#include "bpf-lsm/abi/tables.h"

/* Map `control`: one entry, mapped into user space. */
struct pd_control {
	/*
	 * The image in force is tables[generation & 1]; 0 means none. It only grows, by one aligned store.
	 * A check reads it once, so the other slot may change only after an RCU grace period.
	 */
	__u64 generation;
	/* Kernel addresses, found by the program `pd_prepare`. Without the locks no mount is cached. */
	__u64 rename_lock;
	__u64 mount_lock;
	__u64 init_task;
	__u64 secret; /* keys the digests of cgroup paths */
	/*
	 * How often it could not be told whether a cgroup is confined, so that a check went ahead: the index
	 * block could not be read, or a list of its selectors or bindings could not.
	 */
	__u64 unreadable_index;
	__u64 unreadable_selectors;
	__u64 unnoted_unmounts; /* for which `unmounted` had no room */
};

/* The programs see it as a global variable in this section. */
#define PD_CONTROL_SECTION ".data.control"

/* Map `counters`, by boundary ID. The loader makes each entry before it publishes the boundary. */
struct pd_counters {
	__u64 denied;
	__u64 would_deny; /* in audit mode */
	__u64 audited;    /* allowed, and matched by an audit rule */
	__u64 quiet;   /* of the first two: no record, for a `quiet` rule or as the kernel was only probing */
	__u64 dropped; /* got no record: over the instance's rate, or no room to build one */
	__u64 overwritten; /* records that a later one replaced */
	__u64 tap_dropped;
	__u64 unused;
};

/* Twice the limit, since the old policy's entries and the new one's exist side by side for a moment. */
#define PD_MAX_COUNTERS (2 * PD_MAX_BOUNDARIES)

enum pd_logged {
	PD_LOGGED_DENIED,
	PD_LOGGED_WOULD_DENY,
	PD_LOGGED_AUDITED,
};

#define PD_CGROUP_TEXT 256
#define PD_OBJECT_TEXT 576

enum pd_event_flag {
	PD_EVENT_OBJECT_CUT = 1, /* the start of the path is missing */
	PD_EVENT_CGROUP_CUT = 2, /* the end is */
	PD_EVENT_DIRECTORY = 4,
	PD_EVENT_CREATES = 8,
};

/*
 * Map `events`: PD_EVENT_SLOTS of these, mapped into user space. A reader copies a slot and keeps the copy if
 * `sequence` was even, not 0, and the same before and after. A repeat changes only `count` and `last_time`.
 */
struct pd_event {
	__u64 sequence; /* twice the record's serial number, which starts at 1; odd while being written */
	__u64 count;
	__u64 first_time; /* CLOCK_BOOTTIME, in nanoseconds */
	__u64 last_time;
	__u64 digest; /* equal for repeats */
	__u32 pid;    /* of the first of the repeats; 0 where no task was acting */
	__u32 unused;
	/* Repeats agree in everything from here on. */
	__u64 instance; /* ID of its top cgroup */
	__u64 boundary_id;
	__u32 uid;
	__u32 line; /* in `source`, when the reason is a rule or a guard */
	__u32 key[PD_KEY_WORDS];
	__u16 text_start;
	__u16 text_length;
	__u8 logged; /* enum pd_logged */
	__u8 verb;
	__u8 right; /* the low bits, which tell a device's rights apart */
	__u8 kind;
	__u8 reason;
	__u8 guard;
	__u8 conditions;
	__u8 flags;
	/* Where `text` also has a file's path inside its own file system. The length is 0 if that did not
	 * fit. */
	__u16 inner_start;
	__u16 inner_length;
	__u32 program; /* the lower half of the ID of the one that the task is running, or 0 */
	char comm[16];
	char boundary[PD_NAME_SIZE];
	char source[PD_SOURCE_SIZE];
	char cgroup[PD_CGROUP_TEXT]; /* path of the instance */
	char text[PD_OBJECT_TEXT];
};

#define PD_EVENT_SLOTS 2048
/* A tenant that has this many records in the log replaces its own oldest, and nobody else's. */
#define PD_EVENT_QUOTA 256
/* A full log passes over the records of a tenant that has no more than this, until they are a day old. */
#define PD_EVENTS_PROTECTED 32
#define PD_EVENT_PROTECTION_NS (24 * 3600 * 1000000000ULL)
/* New records that an instance may write at once, and then each second. Repeats are free. */
#define PD_EVENT_BURST 512
#define PD_EVENT_RATE 64
#define PD_EVENT_MERGE_NS (60 * 1000000000ULL)
#define PD_EVENT_RECENT 64

/* Map `log_head`: one entry. */
struct pd_log_head {
	__u64 serial;
	__u64 slot;
};

/* Map `accounts`, by the ID of an instance's top cgroup: made at its first event, freed with the cgroup. */
struct pd_account {
	__u64 denied;
	__u64 would_deny;
	__u64 dropped;
	__u64 paid_until; /* the rate limit's clock */
	__u64 written;    /* this and the next are used only by layout 2 */
	__u16 slot[PD_EVENT_QUOTA];
	__u16 recent[PD_EVENT_RECENT]; /* slots by digest */
};

#define PD_MAX_ACCOUNTS 16384

/*
 * Map `taps`, by boundary ID: a BPF ring buffer that gets a struct pd_event for each of that boundary's
 * events, unmerged and with no rate limit. It serves one reader who must not miss any, as `learn`.
 */
#define PD_MAX_TAPS 16

/* Map `passes`: task storage. A pass counts while `exec_id` equals the task's self_exec_id. */
struct pd_pass {
	__u64 exec_id;
	__u64 mount_namespace;
	__u64 root;
	__u64 ancestors[PD_MAX_LEVELS]; /* cgroup IDs from level 1, when the pass was given */
	__u8 launcher;                  /* enum pd_launcher: the one whose exec it may survive, or 0 */
	__u8 survives;                  /* enum pd_pass_fate, of the exec under way */
	__u8 held;                      /* for user space, which cannot see self_exec_id */
	__u8 unused[1];
	__u32 taints; /* a hook's: its cgroup's count in `hook_taints` when it started */
};

/*
 * Map `hook_taints`, by cgroup ID modulo this: for 6.1, where a busy storage can keep a hook's pass from
 * being ended. It counts such times, and a hook's pass holds only while the count stays as it was.
 */
#define PD_TAINT_SLOTS 1024

#define PD_MAX_ENTERED 16

/* What one exec left a task with. */
struct pd_entered {
	__u64 exec_id; /* the task's self_exec_id after it */
	__u16 count;   /* of the IDs, whose denies all hold */
	__u16 running; /* a bit for each that this exec entered, whose allows and waivers hold until the next
	                */
	__u32 gains;   /* one of those gains something, in a boundary that enforces */
};

/*
 * Map `entered_programs`: task storage. An exec fills in `next` before it can succeed, and that counts once
 * self_exec_id has reached it. So nothing is left to do, or to fail, when it does.
 */
struct pd_task_programs {
	__u64 id[PD_MAX_ENTERED];
	struct pd_entered current, next;
	__u64 next_counts; /* for user space, which cannot see self_exec_id */
};

/* Map `ipc_owners`, by the kernel address of an IPC object that a confined task made. */
struct pd_ipc_owner {
	__u64 boundary[PD_MAX_STACKED];
	__u64 path_digest[PD_MAX_STACKED]; /* of each instance's cgroup path, which a restart keeps */
	__u64 named;                       /* one bit each: it counts as `boundary NAME`; and see below */
};

/* In `named`: one bit each from here, for those that were in audit mode. */
#define PD_MAKER_AUDITED (1ULL << PD_MAX_STACKED)
/* And from here, for those that had no guards. */
#define PD_MAKER_UNGUARDED (PD_MAKER_AUDITED << PD_MAX_STACKED)
/* The upper half is the lower half of the ID of the maker's pod's cgroup, or 0. */
#define PD_MAKER_POD_SHIFT 32

/* Map `signal_senders`, by the kernel address of an open file whose SIGIO a confined task set up. */
struct pd_sender {
	__u64 cgroup;
	__u64 cgroup_id;
	__u64 boundary; /* one that was enforcing on it, or 0 */
};

/* Map `made_cgroups` is the set of IDs of cgroups that confined tasks made. */
#define PD_MAX_TRACKED 16384

/*
 * What tenants hold of the maps that all share. A tenant is whoever could make more instances by itself: a
 * user, or else the innermost instance that no confined task made. It goes by path, so a restart is the same
 * one.
 */
enum pd_holding {
	PD_HOLDS_NOTES,       /* entries of `ipc_owners`, `signal_senders` and `made_cgroups` */
	PD_HOLDS_AUDIT_NOTES, /* the same, for tasks that only boundaries in audit mode select */
	PD_HOLDS_ACCOUNTS,
	PD_HOLDS_RECORDS,   /* these are never refused: see PD_EVENT_QUOTA */
	PD_HOLDS_ADDRESSES, /* entries of `learned` */
	PD_HOLDS_AUDIT_ADDRESSES,
	PD_HOLDINGS = 8, /* the room for them */
};

/* Map `shares`, by tenant, while it holds anything. The entry PD_ALL_TENANTS has the totals. */
struct pd_share {
	__u32 held[PD_HOLDINGS];
	__u64 refused; /* times that it asked for more than its share */
	__u64 cgroup;  /* ID of the tenant's top cgroup, when it last asked for anything */
	__u32 uid;     /* if the tenant is the owner of a delegated cgroup; else 0 */
	__u32 unused[3];
	__u64 written; /* records so far, of which the latest are in `slot` */
	__u16 slot[PD_EVENT_QUOTA];
};

#define PD_ALL_TENANTS 0
#define PD_MAX_TENANTS 16384

/* Of each pool a tenant may hold a quarter, but only its guaranteed share once half of the pool is taken. */
#define PD_NOTES_POOL 14336
#define PD_AUDIT_NOTES_POOL (PD_MAX_TRACKED - PD_NOTES_POOL)
#define PD_GUARANTEED_SHARE 64

static inline __attribute__((always_inline)) __u32 pd_pool_size(__u32 holding)
{
	if (holding == PD_HOLDS_NOTES || holding == PD_HOLDS_ADDRESSES)
		return PD_NOTES_POOL;
	return holding == PD_HOLDS_ACCOUNTS ? PD_MAX_ACCOUNTS : PD_AUDIT_NOTES_POOL;
}

/* How many a tenant may hold, while all tenants together hold `total`. */
static inline __attribute__((always_inline)) __u32 pd_share_limit(__u32 holding, __u32 total)
{
	__u32 pool = pd_pool_size(holding);

	if (total >= pool)
		return 0;
	return total < pool / 2 ? pool / 4 : PD_GUARANTEED_SHARE;
}

/* Map `charges`, by the key of a note or PD_ACCOUNT_CHARGE(): its tenant, with the holding in the low bits.
 */
#define PD_CHARGE_HOLDING 7ULL
#define PD_ACCOUNT_CHARGE(instance) ((instance) | 1ULL << 62)

/* Map `record_tenants`: the tenant of each of the log's slots, or 0. */

#define PD_FORMER_DEPTH 12
#define PD_FORMER_COMPONENT_SIZE 72

struct pd_former_path {
	__u32 depth;
	__u32 complete;                                            /* it was short enough to keep */
	char component[PD_FORMER_DEPTH][PD_FORMER_COMPONENT_SIZE]; /* the last comes first */
};

/*
 * Map `unmounted`, by the kernel address of a directory that was the root of one of the host's mounts, and
 * that the host no longer shows. A container can keep it, as when an automounted home expires.
 */
struct pd_former_mount {
	__u64 file_system, inode; /* an address and a number, which tell the directory from a later one */
	__u32 device, magic;
	struct pd_former_path on_host;
	struct pd_former_path inner; /* inside its file system: for user space, which knows no addresses */
	__u64 unused;
};

#define PD_MAX_UNMOUNTED 4096

/* In lower case, with dots between its labels and a NUL after them. */
struct pd_dns_name {
	char text[256];
	__u32 length;
	__u32 digest;
};

/* Map `learned`: the addresses that instances were told, each with the name that was asked about. */
struct pd_learned_key {
	__u64 instance; /* ID of its top cgroup */
	__u64 boundary;
	__u32 address[4]; /* as in a key of this kind, and then zeroes */
	__u16 kind;
	__u16 slot; /* below PD_NAMES_AN_ADDRESS */
	__u32 unused;
};

struct pd_learned {
	__u64 expires; /* CLOCK_BOOTTIME, in nanoseconds */
	__u64 charge;  /* as in `charges` */
	__u32 trusted; /* the answer came from one of the boundary's resolvers */
	__u32 unused[3];
	struct pd_dns_name name;
};

#define PD_NAMES_AN_ADDRESS 8
/* An address lasts this much longer than its TTL, and at least this long after a connection to it. */
#define PD_TTL_MARGIN 3600
#define PD_LONGEST_TTL (24 * 3600)

/* Map `address_books`, by the ID of an instance's top cgroup, from its first entry in `learned`. */
struct pd_address_book {
	__u32 entries[2]; /* for boundaries that enforce, and for those in audit mode */
	__u64 unused;
};

#define PD_ADDRESS_QUOTA 1024

/*
 * Map `outsides`, by the ID of an instance's top cgroup, from the first user namespace that it makes: where
 * it last made one from. It holds no reference, so the mount namespace may be gone.
 */
struct pd_outside {
	__u64 mount_namespace, serial;
	__u32 inode;         /* that namespace's number, for user space */
	__u32 level;         /* of the user namespaces that it made. Deeper ones are its own too. */
	__u32 has_host_root; /* in that mount namespace */
	__u32 unused;
};

#define PD_OUTSIDE_CHARGE(instance) ((instance) | 1ULL << 61)

_Static_assert(sizeof(struct pd_control) == 64, "pinned layout");
_Static_assert(sizeof(struct pd_counters) == 64, "pinned layout");
_Static_assert(sizeof(struct pd_event) == 1152, "pinned layout");
_Static_assert(sizeof(struct pd_account) == 680, "pinned layout");
_Static_assert(sizeof(struct pd_pass) == 160, "pinned layout");
_Static_assert(sizeof(struct pd_ipc_owner) == 136, "pinned layout");
_Static_assert(sizeof(struct pd_share) == 584, "pinned layout");
_Static_assert(sizeof(struct pd_sender) == 24, "pinned layout");

#endif
