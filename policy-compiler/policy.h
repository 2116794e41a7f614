/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From boundary files to checked, compiled boundaries: make a policy, add files or text, amend it if need be,
 * then compile. Each step returns 0, or -EINVAL with the reasons in `diagnostics`. After a failure, further
 * steps are safe and pd_policy_compile() fails too.
 */
#ifndef PADDOCK_POLICY_H
#define PADDOCK_POLICY_H

#include "policy-compiler/host/host.h"
#include "policy-compiler/language/diagnostics.h"
#include "policy-compiler/language/spec.h"
#include "policy-compiler/parse/options.h"
#include "policy-compiler/parse/sources.h"
#include "policy-compiler/query/question_facts.h"

struct pd_policy {
	struct pd_boundaries boundaries;
	struct pd_diagnostics diagnostics;
	/* Each is also an error. If they are the only ones, the exit status is 1. */
	size_t failed_expectations;
	struct pd_parser *parser;
};

/* `options` may be NULL. The host must outlive the policy. */
struct pd_policy *pd_policy_new(struct pd_host *host, const struct pd_policy_options *options);
void pd_policy_free(struct pd_policy *policy);

static inline void pd_policy_cleanup(struct pd_policy **policy)
{
	pd_policy_free(*policy);
}

#define AUTO_POLICY CLEANUP(pd_policy_cleanup)

/* Appends the files of a directory that count, and warns of doubtful others. Returns 0 or -errno, unreported.
 */
int pd_policy_list_directory(struct pd_policy *policy, const char *directory, struct pd_source_files *files);
/* The same for a directory. Anything else is appended as it is, so that reading it reports what is wrong. */
void pd_policy_list_path(struct pd_policy *policy, const char *path, struct pd_source_files *files);
int pd_policy_add_file(struct pd_policy *policy, const struct pd_source_file *file);
/* A file, or the .yaml and .yml files of a directory, which may have none. */
int pd_policy_add_path(struct pd_policy *policy, const char *path);
/* `name` stands for the file name, in messages and for relative includes. */
int pd_policy_add_text(struct pd_policy *policy, const char *name, const char *text, size_t length);

struct pd_boundary *pd_policy_find(const struct pd_policy *policy, const char *name);
/* Adds what the policy knows of the boundary that the question names as its peer, if any. */
void pd_policy_know_peer(const struct pd_policy *policy, struct pd_question *question);

/*
 * Amendments, before compiling. `object` is in the policy language: pass paths through pd_word_path(). The
 * log shows such a rule as `origin`:1.
 */
int pd_policy_add_rule(struct pd_policy *policy, struct pd_boundary *boundary, enum pd_effect effect,
                       enum pd_verb verb, const char *object, const char *origin);
/* `text` is as in struct pd_selector. */
void pd_policy_add_selector(struct pd_policy *policy, struct pd_boundary *boundary,
                            enum pd_selector_type type, const char *text);
void pd_policy_clear_selectors(struct pd_boundary *boundary);
/* The new name may use PD_RESERVED_PREFIX. */
void pd_policy_rename(struct pd_policy *policy, struct pd_boundary *boundary, const char *name);

/* Adds the guards, compiles each boundary and checks its `expect`. Call it once. */
int pd_policy_compile(struct pd_policy *policy);

/* Blocks that outlive their policy, which is far larger. All zeroes is empty. */
struct pd_blocks {
	struct pd_block **items;
	size_t count, capacity;
};

/* Moves a compiled boundary's block there. */
void pd_blocks_take(struct pd_blocks *blocks, struct pd_boundary *boundary);
void pd_blocks_free(struct pd_blocks *blocks);

#endif
