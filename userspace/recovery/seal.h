/* SPDX-License-Identifier: GPL-2.0-only */
/* Digests of what a boundary may execute or load, or read under /etc. These explain their failures. */
#ifndef PADDOCK_SEAL_H
#define PADDOCK_SEAL_H

#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/compile.h"
#include "userspace/recovery/record.h"
#include "userspace/system/digest.h"

#define PD_SEAL_KIND "seal"

struct pd_sealed {
	char *path;
	uint32_t mode, uid, gid; /* mode 0 marks a mount that did not answer */
	uint64_t size;
	struct pd_digest digest; /* of a file's content or a link's target; else "-" */
};

/* Sorted by path. All zeroes is empty. */
struct pd_seal {
	VEC(struct pd_sealed) files;
	char *root; /* the directory that the workload sees as its root */
	char *time;
};

void pd_seal_free(struct pd_seal *seal);

#define AUTO_SEAL CLEANUP(pd_seal_free)

void pd_seal_sort(struct pd_seal *seal);
const struct pd_sealed *pd_seal_find(const struct pd_seal *seal, const char *path);

int pd_seal_store(const char *boundary, const struct pd_seal *seal);
/* -ENOENT, with no message, if the boundary was never sealed. */
int pd_seal_load(const char *boundary, struct pd_seal *seal);
/* Appends a sentence for each stored seal that cannot be trusted, and prints nothing. */
void pd_seals_inspect(struct pd_strings *problems);

#endif
