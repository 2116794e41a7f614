/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds a compiled rule against the files of one root, to find out whether it can do what it says. */
#ifndef PADDOCK_EXAMINE_H
#define PADDOCK_EXAMINE_H

#include "policy-compiler/host/host.h"
#include "policy-compiler/language/rule_note.h"

#define PD_EXAMINE_BUDGET 200000 /* directory entries for all the rules that are held against one root */

struct pd_examiner {
	struct pd_host *host; /* the files; with NULL, only the spelling is examined */
	const struct pd_block *block;
	bool container; /* they are not the host's, so no link among them was followed at apply */
	bool thorough;  /* also report allows that are only probably mistaken */
	bool links;     /* also report links that the rule does not follow */
	size_t budget;  /* for wildcards */
};

/* All zeroes is empty. */
struct pd_examination {
	bool may_match; /* it names something there, or the search could not tell */
	char *fault;    /* why it, or a part of it, misses what it seems to name */
	char *meant;    /* as `connect: unix /run/db.sock`; may be NULL */
	char *unseen;   /* why some file system could not be asked */
	bool timed_out;
};

/* The rule's subject is a path. */
void pd_examine(struct pd_examiner *examiner, const struct pd_rule_note *rule, struct pd_examination *result);
void pd_examination_free(struct pd_examination *examination);

#define AUTO_EXAMINATION CLEANUP(pd_examination_free)

#endif
