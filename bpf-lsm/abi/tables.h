/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The compiled policy, as the compiler writes it and the kernel reads it.
 *
 * An image is an array of 64-byte lines: struct pd_image, each boundary's block, the annexes, then an index
 * block. A block refers to its own lines by their distance from its start, so linking only copies it. 0 means
 * none.
 *
 * An annex is a block that holds a boundary's guards, and the rule set `base` if it includes that. Most
 * boundaries have the same one, and the image holds it once. A boundary's own block leads into it wherever
 * the boundary's other rules have nothing more to say.
 */
#ifndef PADDOCK_TABLES_H
#define PADDOCK_TABLES_H

#include "bpf-lsm/abi/vocabulary.h"

/*
 * The number of the format of everything in this folder. A layout only adds to the one before: nothing moves,
 * and zero in a new field means what the earlier layout meant. So this build enforces and reads all that a
 * build since PD_OLDEST_LAYOUT has pinned, as it is. The number keeps an older build away from what it would
 * misread.
 */
#define PD_LAYOUT 3
#define PD_OLDEST_LAYOUT 2

#define PD_LINE 64
#define PD_MAX_BOUNDARIES 4096
#define PD_MAX_BINDINGS 16384
#define PD_MAX_RULES 100000
#define PD_MAX_BLOCK_LINES (1U << 20)
/* Added to the number of a line in the annex. */
#define PD_ANNEX_LINE (1U << 28)
#define PD_IS_ANNEX_LINE(line) ((line) / PD_MAX_BLOCK_LINES == PD_ANNEX_LINE / PD_MAX_BLOCK_LINES)
#define PD_MAX_IMAGE_LINES (1U << 24)
#define PD_MAX_INDEX_BLOCKS 256
#define PD_MAX_STACKED 8
#define PD_MAX_LEVELS 16
#define PD_MAX_DEPTH 256 /* components between a file and the root */
#define PD_MAX_SOURCES 1024
#define PD_MAX_SOURCE_LINE ((1U << 22) - 1)
#define PD_NAME_SIZE 64
#define PD_SOURCE_SIZE 128

/* Components are compared in zero-padded pieces. The last piece is the first that is not full. */
#define PD_PIECE 32
#define PD_MAX_PIECES 8

struct pd_piece {
	__u64 word[PD_PIECE / 8];
};

/* The rights that a summary describes. A check for any other has no fast path. */
#define PD_SUMMARY_RIGHTS 0x7f

/* Lets the fast paths skip an outcome's entries. Each field is a set of enum pd_right. */
struct pd_summary {
	__u8 allowed; /* by a rule with no condition, or by default */
	__u8 allowed_if_owned;
	__u8 doubtful; /* a deny, guard or audit rule may match; but see PD_RARE_CONDITIONS */
	__u8 doubtful_if_host_mount;
};

/* In `allowed`: a PD_OWN rule matches. */
#define PD_SUMMARY_OWN 0x80
/* In `allowed_if_owned`: a PD_BROAD rule matches. */
#define PD_SUMMARY_BROAD 0x80
/* In the doubtful sets: so is some right that is not among PD_SUMMARY_RIGHTS. */
#define PD_SUMMARY_FURTHER_RIGHTS 0x80

/* A state of an automaton that takes one step for each component of a path. All zeroes: nothing matches. */
struct pd_state {
	__u32 transitions; /* struct pd_transitions; 0 when no further component changes anything */
	__u32 info;        /* see PD_INFO() */
	__u32 outcome;
	struct pd_summary summary;
} __attribute__((aligned(8)));

/*
 * slot_bits: log2 of the edges after the line of the transitions. seed: for their hash. reach: rights that
 * are doubtful here or beneath. reach_mounted: the same under PD_IF_HOST_MOUNT.
 */
#define PD_INFO(slot_bits, seed, reach, reach_mounted) \
	((__u32)(slot_bits) | (__u32)(seed) << 8 | (__u32)(reach) << 16 | (__u32)(reach_mounted) << 24)
#define PD_INFO_SLOT_BITS(info) ((info)&0x1f)
#define PD_INFO_SEED(info) ((info) >> 8 & 0xff)
#define PD_INFO_REACH(info) ((info) >> 16 & 0xff)
#define PD_INFO_REACH_MOUNTED(info) ((info) >> 24)
/* In slot_bits: no literal component leaves this state. */
#define PD_NO_SLOTS 0x1f
/* In `info`: any component but the literal ones leads to the state that matches nothing. */
#define PD_INFO_ONLY_LITERALS 0x20

/* Where a component goes when it is none of the literal ones. A cuckoo table of edges for those follows it.
 */
struct pd_transitions {
	struct pd_state otherwise;
	__u32 wildcards; /* first row of an automaton over the component's bytes, whose result is a class */
	__u32 classes;   /* the states of classes 1 and up, four to a line */
	__u32 unused[10];
};

/* The outcome of the states between the pieces of one component. */
#define PD_INSIDE_COMPONENT 0x3ffffffeU

struct pd_edge {
	struct pd_piece piece;
	struct pd_state next; /* after a full piece, only leads to the rest of the component */
	__u32 used;
	__u32 displaced; /* a piece that belongs here is in its second slot */
	__u32 unused[2];
};

struct pd_states {
	struct pd_state state[4];
};

/*
 * A row of an automaton over numbers: bytes of a name, or words of a key. next[i] is taken by symbols from
 * pivot[i - 1] + 1 to pivot[i]. A step holds a line, or with PD_STEP_FINAL a result.
 */
struct pd_row {
	__u32 pivot[7];
	__u32 result; /* if the input ends here */
	__u32 next[8];
};

/*
 * Stands in for a row that would need many levels of inner rows, and picks one of them by arithmetic: each
 * takes an equal span of symbols, and the first and last also those beyond.
 */
struct pd_spread {
	__u32 low;   /* where the first span starts */
	__u32 shift; /* log2 of a span */
	__u32 last;  /* the number of the last span */
	__u32 rows;  /* the first one's line; the others follow */
	__u32 unused[3];
	__u32 result; /* as a row's, with PD_ROW_IS_SPREAD */
	__u32 unused_too[8];
};

#define PD_ROW_IS_SPREAD 0x80000000U

#define PD_STEP_FINAL 0x80000000U /* whatever follows */
#define PD_STEP_INNER 0x40000000U /* the same symbol picks again, from a narrower row */
#define PD_STEP_VALUE 0x3fffffffU
#define PD_MAX_ROW_LEVELS 8

/* A rule's place: an index into the block's sources, and a line. Line 0 marks a built-in rule. */
#define PD_ORIGIN(source, line) ((__u32)(source) << 22 | (line))
#define PD_ORIGIN_SOURCE(origin) ((origin) >> 22)
#define PD_ORIGIN_LINE(origin) ((origin)&PD_MAX_SOURCE_LINE)

/* One matching rule. An entry with no rights ends a list. */
struct pd_entry {
	__u32 origin; /* in the index block: the first line of the boundary's block */
	__u8 effect : 4;
	__u8 high_rights : 4; /* see pd_entry_rights() */
	__u8 rights;
	__u8 conditions; /* all must hold */
	__u8 guard;
};

static inline __attribute__((always_inline)) __u32 pd_entry_rights(const struct pd_entry *entry)
{
	return entry->high_rights << 8 | entry->rights;
}

/* The conditions of a PD_EXCEPT that takes nothing out of an instance selected higher up. */
#define PD_EXCEPT_WHOLE_INSTANCES 1
/* The `guard` of a PD_SELECT whose boundary is in audit mode. Its instance yields its place to any other. */
#define PD_SELECTS_FOR_AUDIT 1

#define PD_OUTCOME_ENTRIES 6

/* The rules that match one object. */
struct pd_outcome {
	struct pd_entry entry[PD_OUTCOME_ENTRIES];
	struct pd_summary summary;
	__u32 more;
	/*
	 * Equal for two directories when the rules treat all beneath them alike. The first is for checks
	 * without PD_IF_HOST_MOUNT, the second for those with it.
	 */
	__u32 subtree_class[2];
};

/* The three names by which rules know a file. */
enum pd_view {
	PD_VIEW_VISIBLE, /* as the mount namespace shows it */
	PD_VIEW_HOST,    /* inside a file system that the host has mounted */
	PD_VIEW_FS,      /* inside any file system of one type */
	PD_VIEWS,
};

enum pd_block_flag {
	PD_BLOCK_AUDIT_MODE = 1,
	PD_BLOCK_DEFAULT_ALLOW = 2,
	PD_BLOCK_ACCEPT_LIST = 4,      /* it has allow.accept, so nobody else may connect */
	PD_BLOCK_JUDGES_ACCEPT = 8,    /* it has an accept rule of any effect */
	PD_BLOCK_MANAGES_CGROUPS = 16, /* it waives some of the cgroups guard */
	PD_BLOCK_QUARANTINE = 32,      /* denies everything, and drops its sockets' packets */
	PD_BLOCK_PROBE = 64,           /* denies everything without a record: proves that hooks fire */
	PD_BLOCK_FREE_CGROUPS =
	        128, /* its `guards` leaves out the cgroups guard, so even its instance is no limit */
	PD_BLOCK_UNGUARDED = 256, /* it has `guards: none`, so its tasks still count as the host's */
	PD_BLOCK_VERSION_2 = 512,
	PD_BLOCK_KNOWS_PODS =
	        1024, /* a rule names the peer `pod`; if none does, that is any other instance */
	PD_BLOCK_KNOWS_IMAGES = 2048,  /* a rule names `image` */
	PD_BLOCK_LEARNS_NAMES = 8192,  /* its instances' questions to resolvers are watched... */
	PD_BLOCK_JUDGES_NAMES = 16384, /* ...and it has rules for host names */
	PD_BLOCK_HAS_PROGRAMS = 32768,
	PD_BLOCK_USER_NAMESPACES = 65536, /* it has version 2, and its instances may be able to make them */
	PD_BLOCK_KNOWS_USERS = 131072,    /* a rule names `personal` */
	PD_BLOCK_NO_PASSES = 262144,      /* no entry pass excuses from it, so that a launcher fails too */
	PD_BLOCK_TENANT = 524288, /* a tenant wrote it, so to other boundaries its tasks are what they were
	                             without it */
	PD_BLOCK_ANNEX = 4096,    /* no boundary's own; its `id` is a hash of its lines */
};

struct pd_block {
	__u64 id; /* a hash of the name, so it outlasts a change of policy */
	__u32 flags;
	__u32 lines;
	struct pd_state visible; /* at the root directory; in the index block it finds launchers */
	union {
		__u32 memfd; /* outcome */
		/*
		 * In an index block: the distance to the next one, or 0. Each has the selectors and bindings
		 * of some of the boundaries, so that those of different blocks do not multiply. The first has
		 * the launchers.
		 */
		__u32 next_index;
	};
	__u32 foreign; /* outcome */
	__u32 sources; /* file names, PD_SOURCE_SIZE bytes each */
	__u32 notes;   /* for user space alone */
	union {
		struct pd_state selectors; /* in the index block: at the root cgroup */
		struct {
			__u32 more_spaces; /* struct pd_more_spaces, as many as hold PD_MAX_SPACES */
			__u32 annex;       /* the distance to it, or 0: the one field that linking changes */
			__u32 programs;    /* PD_PROGRAM_SLOTS of struct pd_program, or 0 */
			__u32 program_seed;
		};
	};
};

#define PD_FIRST_SPACES 14
#define PD_SPACES_A_LINE 16
#define PD_MAX_SPACES (PD_FIRST_SPACES + 2 * PD_SPACES_A_LINE)

struct pd_spaces {
	__u32 first[PD_FIRST_SPACES]; /* a step */
	/* Transitions whose edges lead from pd_file_system_piece() to where a view starts. */
	__u32 file_systems, file_systems_info;
};

/* The first steps of further spaces. 0 stands for one with no rules. */
struct pd_more_spaces {
	__u32 first[PD_SPACES_A_LINE];
};

/* The rules that match one host name. That it has any means that it may be looked up. */
struct pd_host_name_rules {
	__u32 first[2]; /* steps of automata over the keys of IPv4 and IPv6 */
	__u32 unused[14];
};

/* One of a boundary's `programs`. Its number is 1 plus its slot, which changes with the policy; its ID does
 * not. */
struct pd_program {
	__u64 id;     /* a hash of the boundary's name and of its own; 0 in an empty slot */
	__u32 waived; /* a set of guards */
	__u32 gains;  /* it has an allow or a waiver */
};

#define PD_PROGRAM_SLOTS 64
#define PD_MAX_PROGRAMS 32
#define PD_PROGRAM_SLOT(id, seed) ((__u32)(((id) ^ (seed)) * 0x9e3779b97f4a7c15ULL >> 58))

struct pd_name {
	char text[PD_NAME_SIZE];
};

/* Fixed lines of each block. */
#define PD_LINE_BLOCK 0
#define PD_LINE_SPACES 1
#define PD_LINE_NAME 2

enum pd_binding_cause {
	PD_BOUND_BY_HAND,
	PD_BOUND_BY_ANNOTATION,
	PD_EXCEPTED_BY_ANNOTATION, /* takes the cgroup out instead */
};

struct pd_binding {
	__u64 cgroup;
	__u64 boundary; /* struct pd_block's id */
	__u64 cause;
};

struct pd_image {
	__u32 layout;
	__u32 lines;
	__u32 boundaries;    /* their blocks follow this line, one after another */
	__u32 index;         /* first line of the index block */
	__u32 bindings;      /* for user space: this many struct pd_binding... */
	__u32 bindings_line; /* ...start here, counted from the start of the image */
	__u32 flags;         /* every block's flags together */
	__u32 unused[9];
};

_Static_assert(sizeof(struct pd_state) == 16, "a state is copied as two words");
_Static_assert(sizeof(struct pd_transitions) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_edge) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_states) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_row) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_spread) == PD_LINE, "one line");
_Static_assert(__builtin_offsetof(struct pd_spread, result) == __builtin_offsetof(struct pd_row, result),
               "it tells the two apart");
_Static_assert(sizeof(struct pd_outcome) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_block) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_spaces) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_more_spaces) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_host_name_rules) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_name) == PD_LINE, "one line");
_Static_assert(sizeof(struct pd_image) == PD_LINE, "one line");
_Static_assert(PD_SPACES <= PD_MAX_SPACES, "a block has room for every space");

#endif
