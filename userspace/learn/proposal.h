/* SPDX-License-Identifier: GPL-2.0-only */
/* From uses to a boundary. This prints nothing and asks no kernel. */
#ifndef PADDOCK_LEARN_PROPOSAL_H
#define PADDOCK_LEARN_PROPOSAL_H

#include "policy-compiler/host/host.h"
#include "policy-compiler/language/model.h"
#include "userspace/learn/uses.h"

/* In the order of the printed file. */
enum pd_section {
	PD_SECTION_SELECT,
	PD_SECTION_EXCEPT,
	PD_SECTION_INCLUDE,
	PD_SECTION_ALLOW,
	PD_SECTION_DENY,
	PD_SECTION_AUDIT,
	PD_SECTION_WAIVE,   /* with no key, the reason */
	PD_SECTION_GUARDED, /* a waiver that is only shown */
	PD_SECTION_REFUSED, /* a comment */
};

struct pd_proposed {
	enum pd_section section;
	const char *guard, *key; /* constants, or "" */
	char *text;
};

/* All zeroes is an empty rule set. */
struct pd_proposal {
	const char *name; /* NULL for additions */
	bool default_allow;
	bool carried_over;
	VEC(struct pd_proposed) items;
};

/* It takes the text. */
void pd_proposal_add(struct pd_proposal *proposal, enum pd_section section, const char *guard,
                     const char *key, char *text);
void pd_proposal_free(struct pd_proposal *proposal);

/* Starts from the selectors, rules and waivers that a loaded boundary tells of. */
void pd_proposal_carry_over(struct pd_proposal *proposal, const struct pd_block *block);

struct pd_lesson {
	struct pd_uses *uses;
	struct pd_host *host;
	struct pd_host *view; /* the workload's files; NULL if unknown, and then little is widened */
	const struct pd_model *existing; /* for additions, with its block */
	const struct pd_block *existing_block;
};

/* Adds rules, sorts them, and proves that they allow each use that is not withheld. Else it says why not. */
char *pd_proposal_make(struct pd_proposal *proposal, const struct pd_lesson *lesson);
/* To be freed, as is that reason. */
char *pd_proposal_text(const struct pd_proposal *proposal);

#endif
