/* SPDX-License-Identifier: GPL-2.0-only */
/* What the caller may choose about the reading of a policy. */
#ifndef PADDOCK_OPTIONS_H
#define PADDOCK_OPTIONS_H

#include <stdbool.h>

#define PD_MAX_FILE_SIZE (8U << 20)
#define PD_RESERVED_PREFIX "paddock-"

struct pd_policy_options {
	/* Absolute. Without it a rule that names $WORKDIR is an error. */
	const char *workdir;
	/* Empty each model's rules and notes once it is compiled, since they outweigh its block. */
	bool forget_rules;
	bool reserved_names; /* the text is the program's own, so it may use PD_RESERVED_PREFIX */
	bool lint;           /* add warnings about doubtful rules, and notes about links */
	bool skip_expectations;
	/* For the programs of layout 2, which know none, and to get the findings of the rules that one would
	 * hold. */
	bool without_annexes;
	bool resource; /* it comes from a cluster, so it has no file to include */
	bool off_node; /* it is only checked here, so this machine's files say nothing about it */
	/* The namespace of a resource that may select only there, and may neither name nor probe the host's
	 * files. */
	const char *tenant;
};

/* Whether the policy's own paths may be looked up on this machine. */
static inline bool pd_looks_at_files(const struct pd_policy_options *options)
{
	return !options->tenant && !options->off_node;
}

#endif
