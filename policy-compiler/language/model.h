/* SPDX-License-Identifier: GPL-2.0-only */
/* A checked boundary, with its includes, guards and waivers folded in and the host's facts looked up. */
#ifndef PADDOCK_MODEL_H
#define PADDOCK_MODEL_H

#include "bpf-lsm/abi/tables.h"
#include "policy-compiler/base/memory.h"
#include "policy-compiler/language/selector.h"

/* The boundaries that a policy may have. An image keeps one more place, for the loader's probe. */
#define PD_MAX_LOADED (PD_MAX_BOUNDARIES - 1)

#define PD_MAX_PORT 65535
#define PD_ALL_GUARDS ((unsigned)((1ULL << PD_GUARDS) - 1))
/* Of the language. */
#define PD_NEWEST_VERSION 2

/* The guards that a version of the language has. */
static inline unsigned pd_guards_of(unsigned version)
{
	return version < 2 ? PD_ALL_GUARDS & ~(1U << PD_GUARD_HOST_CONFIG) : PD_ALL_GUARDS;
}

struct pd_source {
	char *name;         /* as messages and the log show it */
	char *text;         /* UTF-8 */
	bool shipped;       /* a guard or a rule set built into the program */
	bool common;        /* a guard or `base`, which nearly every boundary has */
	int decoding_error; /* from pd_text_add_saved(): the text ends early */
};

struct pd_position {
	const struct pd_source *source;
	unsigned line, column; /* from 1 */
};

struct pd_range {
	uint32_t low, high; /* both included */
};

/* One spelling of a file rule, after braces, links, aliases and host mounts have multiplied it. */
struct pd_path_pattern {
	enum pd_view view;
	/* PD_VIEW_HOST: the kernel's s_dev (major << 20 | minor), the magic, and for tmpfs the root inode's
	 * generation, since anonymous device numbers are reused. PD_VIEW_FS: only the magic. */
	uint32_t device, magic, root_generation;
	uint8_t conditions; /* enum pd_condition */
	char *glob;         /* absolute and without braces: see glob.h */
};

enum pd_object_type {
	PD_OBJECT_ANY,
	PD_OBJECT_PATHS, /* files; under `connect` and `listen`, named unix sockets */
	PD_OBJECT_MEMFD,
	PD_OBJECT_FOREIGN,
	PD_OBJECT_ABSTRACT,
	PD_OBJECT_DEVICE,
	PD_OBJECT_INET,
	PD_OBJECT_NUMBER,
	PD_OBJECT_PEER,      /* under `connect`, a unix socket's binder */
	PD_OBJECT_HOST_NAME, /* uses `inet`, where no address stands for the public ones */
};

struct pd_object {
	enum pd_object_type type;
	union {
		VEC(struct pd_path_pattern) paths;
		struct pd_strings abstract; /* globs without braces and `@`, over the whole name */
		struct {
			struct pd_range type, major, minor;
			uint8_t rights; /* PD_MAY_READ for `ro`, PD_MAY_MAKE for `make`, else all three */
		} device;
		struct {
			enum pd_protocol protocol;
			uint8_t version; /* 4, 6, or 0 for no address */
			uint8_t prefix;
			uint32_t address[4]; /* host byte order */
			struct pd_range ports;
			char *host_name; /* in lower case; a first label of `*` stands for one or more */
		} inet;
		struct pd_range number; /* capabilities, enum pd_interface or PD_SOCKET_KIND() */
		struct {
			enum pd_peer type; /* PD_PEER_UNKNOWN for `accept: any PORT` */
			char *boundary;
			struct pd_range ports; /* 0 to 65535 unless `accept` names some */
		} peer;
	};
};

/* What compiling learnt about a rule. */
enum pd_finding {
	PD_FOUND_MATCH = 1,     /* some object matches it */
	PD_FOUND_EFFECT = 2,    /* an allow: for some object, no deny or guard cancels it */
	PD_FOUND_UNGUARDED = 4, /* an allow: for some object, no guard cancels it */
	PD_FOUND_NEEDED = 8,    /* for some object, no earlier rule of the same effect says as much */
	PD_FOUND_WRITABLE = 16, /* a PD_PROGRAM: the workload may write a file that it matches */
};

struct pd_rule {
	enum pd_effect effect;
	enum pd_verb verb;
	enum pd_guard guard; /* of PD_GUARD and PD_LIFT */
	unsigned program; /* the number of the one that it is for, or 0. Its effect is still the plain one. */
	unsigned spared;  /* the guards that this program waives whole */
	bool yields;      /* a guard's rule that an allow lifts by naming the object */
	bool personal;    /* so PD_IF_PERSONAL is among its conditions, and not PD_IF_IMAGE */
	uint8_t conditions;             /* enum pd_condition, for an object without paths */
	const struct pd_strings *globs; /* of a guard's rule: its paths, as they were written */
	struct pd_object object;
	char *text; /* the object as written */
	struct pd_position at;
	const char *note; /* the text of its PD_NOTE_RULE, if it has one */
	/* Set by pd_compile(). A common rule gets only those from where it meets the others. */
	unsigned findings;
	const struct pd_rule *cancelled_by; /* a deny or guard rule that beats this allow somewhere */
	const struct pd_rule *covered_by;   /* an earlier rule that says as much somewhere */
	/* Of an allow to load or execute: an allow to write the same file. */
	const struct pd_rule *writable_by;
};

/* Whether it is compiled once, into an annex, for all the boundaries that have it. */
static inline bool pd_rule_is_common(const struct pd_rule *rule)
{
	return rule->at.source && rule->at.source->common && !rule->program;
}

static inline bool pd_rule_names_image(const struct pd_rule *rule)
{
	return !rule->personal && rule->object.type == PD_OBJECT_PATHS && rule->object.paths.count &&
	       rule->object.paths.items->conditions & PD_IF_IMAGE;
}

struct pd_selector {
	enum pd_selector_type type;
	bool except;
	char *text;
	struct pd_position at;
};

/* Text that travels with a compiled boundary, so that the kernel's copy describes itself. */
enum pd_note_type {
	PD_NOTE_END,
	PD_NOTE_SELECTOR,  /* see pd_block_next_selector() */
	PD_NOTE_FILE,      /* the boundary file's absolute path */
	PD_NOTE_STATEMENT, /* one rule, include, waiver or setting, as `allow read /etc/hosts`: for diffs */
	PD_NOTE_FACT,      /* something looked up on the host, with the answer: see pd_fact_check() */
	PD_NOTE_RULE,      /* the paths or the boundary that the statement before it names: see rule_note.h */
	PD_NOTE_RULES_FILE, /* where the rules after it were written */
	PD_NOTE_LINES,      /* in PD_NOTE_FILE: see pd_lines_note() */
	PD_NOTE_PROGRAM,    /* the key of one of its `programs` */
	PD_NOTE_POD,        /* see roster.h */
};

struct pd_note {
	enum pd_note_type type;
	char *text;
};

/* One of a boundary's `programs`. Its rules are among the boundary's. */
struct pd_named_program {
	const char *name; /* its key, which is a file object */
	struct pd_position at;
	struct pd_program stored;
};

struct pd_spec;
struct pd_annex_cache;

struct pd_model {
	char *name;
	struct pd_position at;
	unsigned version;
	bool audit_mode;
	bool default_allow;
	bool is_excerpt; /* rules that will be added to a boundary, and may rely on its others */
	unsigned waived; /* bits of enum pd_guard: wholly, so their rules are absent */
	unsigned partly_waived;
	unsigned left_out; /* by `guards`: these are among the waived too */
	struct pd_position guards_at;
	/* PD_BLOCK_QUARANTINE or PD_BLOCK_PROBE: nothing is allowed, not even towards `self`. */
	unsigned flags;
	VEC(struct pd_rule) rules;
	/* Further host names that may be looked up, for the resolver's search list. */
	VEC(const char *) askable;
	VEC(struct pd_named_program) programs;
	uint32_t program_seed;
	VEC(struct pd_selector) selectors;
	VEC(struct pd_note) notes; /* selectors are added by pd_compile() */
	struct pd_spec *spec;      /* what does not become tables: threat, waivers' reasons, expect, run */
	struct pd_annex_cache *annexes; /* NULL to have one block with no annex */
};

static inline bool pd_model_selects_containers(const struct pd_model *model)
{
	vec_each(selector, &model->selectors)
		if (!selector->except && pd_selector_names_containers(selector->type))
			return true;
	return false;
}

/* Whether it has `guards: none`. */
static inline bool pd_model_is_unguarded(const struct pd_model *model)
{
	return model->left_out == pd_guards_of(model->version);
}

struct pd_boundary {
	struct pd_model model;  /* with the guards' rules, whose sources are `shipped` */
	struct pd_block *block; /* set by pd_policy_compile(), and freed with pd_block_free() */
	size_t rule_count;      /* set with it, and kept when the rules are forgotten */
};

struct pd_boundaries {
	struct pd_boundary **items;
	size_t count, capacity;
};

#endif
