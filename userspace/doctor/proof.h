/* SPDX-License-Identifier: GPL-2.0-only */
/* `doctor --thorough`: shows on the running kernel that every verb is enforced. */
#ifndef PADDOCK_DOCTOR_PROOF_H
#define PADDOCK_DOCTOR_PROOF_H

#include "bpf-lsm/abi/verbs.h"
#include "policy-compiler/base/memory.h"

struct pd_evidence {
	enum pd_verb verb; /* PD_VERBS for a program that no table here names */
	char *program;     /* NULL if the verb has no evidence at all */
	bool tried;        /* by a call; otherwise it is only whether the program is attached */
	bool held;
	char *text;
};

struct pd_proof {
	struct pd_evidence *items;
	size_t count, capacity;
	struct pd_strings slow_paths; /* as found while the programs were loaded */
};

/* It repairs nothing. If nothing was loaded, it loads and then unloads. Explains its failures. */
int pd_proof_gather(struct pd_proof *proof);
void pd_proof_free(struct pd_proof *proof);

#endif
