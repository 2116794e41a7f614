/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the front end share. Unless said otherwise, functions return 0, or -EINVAL after an
 * error. */
#ifndef PADDOCK_PARSER_H
#define PADDOCK_PARSER_H

#include "policy-compiler/host/host.h"
#include "policy-compiler/language/rule_note.h"
#include "policy-compiler/language/spec.h"
#include "policy-compiler/parse/options.h"
#include "policy-compiler/parse/yaml.h"
#include "policy-compiler/tables/annex_cache.h"

#define PD_MAX_INCLUDE_DEPTH 16
#define PD_MAX_POLICY_RULES 1000000 /* an included rule counts once for each boundary */
#define PD_MAX_POLICY_PATTERNS 1000000

/* A link through which a rule grants more than it spells. */
struct pd_widening {
	const struct pd_path_pattern *patterns; /* identifies the rule, in each boundary that has a copy */
	size_t written;                         /* the first patterns, which owe nothing to links */
	const char *link;
};

/* The rules of one document. Boundaries copy them, and share what they point to. */
struct pd_rule_set {
	const char *path; /* absolute, or a shipped file's name */
	const struct pd_source *source;
	VEC(struct pd_rule) rules;
	VEC(struct pd_note) notes;
	VEC(struct pd_widening) widenings;
	VEC(struct pd_rule_set *) includes;
	const struct pd_source *noted_source; /* that of the latest PD_NOTE_RULES_FILE */
	uint64_t yielding_verbs; /* of a guard: a bit for each verb that has a rule that yields */
	bool names_workdir;
	bool being_read;
	size_t gathered_in; /* the latest gathering that has it, so that a set included twice counts once */
};

/* A rule set found in a directory, which some boundary should include. */
struct pd_stray_set {
	const char *path;
	struct pd_position at;
};

/* What a boundary needs besides its model until it is compiled. */
struct pd_boundary_draft {
	struct pd_boundary boundary; /* first, so that one can be had from the other */
	struct pd_rule_set own;
	VEC(struct pd_widening) widenings;
	/* Each is read as a boundary is, with its key for a name. Assembling moves their rules here. */
	VEC(struct pd_boundary_draft *) programs;
};

static inline struct pd_boundary_draft *pd_draft_of(struct pd_boundary *boundary)
{
	return (struct pd_boundary_draft *)boundary;
}

struct pd_parser {
	struct pd_host *host;
	struct pd_policy_options options;
	struct pd_diagnostics *diagnostics;
	struct pd_boundaries *boundaries;
	struct pd_interned names; /* all that those have had, so that few need to be searched for */
	VEC(void *) kept;
	VEC(struct pd_rule_set *) sets;
	VEC(struct pd_stray_set) strays;
	struct pd_rule_set *guards[PD_NEWEST_VERSION][PD_GUARDS];
	bool guard_sought[PD_NEWEST_VERSION][PD_GUARDS]; /* since a version may have no file for one */
	struct pd_annex_cache annexes;
	const struct pd_source *amendments; /* the latest origin given to pd_policy_add_rule() */
	unsigned include_depth;
	size_t brace_budget, look_up_budget, examined, rules, patterns, gatherings;
	bool exhausted; /* a limit was passed, so that every further rule would fail too */
};

/* Hands an allocation to the policy, and returns it. */
void *pd_keep(struct pd_parser *parser, void *allocation);
const char *pd_keep_copy(struct pd_parser *parser, const char *text);
/* Takes `text` over. */
void pd_note_add(struct pd_parser *parser, struct pd_rule_set *set, enum pd_note_type type, char *text);
/* Keeps what a user's rule names, for `check` and `status`. The rule supplies the effect, verb and line. */
void pd_rule_note_add(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                      struct pd_rule_note note);
struct pd_boundary *pd_parser_find(const struct pd_parser *parser, const char *name);
/* Notes a name that a boundary is about to get, and returns any boundary that has it already. */
struct pd_boundary *pd_parser_claim_name(struct pd_parser *parser, const char *name);

const struct pd_source *pd_source_new(struct pd_parser *parser, const char *name, const char *bytes,
                                      size_t *length);
/* Reads a file, and reports failure at `at`. Returns -EISDIR, unreported, for a directory. */
int pd_source_read(struct pd_parser *parser, const char *path, struct pd_position at,
                   const struct pd_source **source, size_t *length);

static inline bool pd_parser_stopped(const struct pd_parser *parser)
{
	return parser->exhausted || pd_diagnostics_full(parser->diagnostics);
}

#endif
