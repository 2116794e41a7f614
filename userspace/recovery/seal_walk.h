/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the files of a seal by walking the file system only where the boundary's tables lead. */
#ifndef PADDOCK_RECOVERY_SEAL_WALK_H
#define PADDOCK_RECOVERY_SEAL_WALK_H

#include "userspace/recovery/seal.h"

struct pd_seal_walk {
	const struct pd_block *block;
	const char *root;
	const struct pd_seal *earlier; /* if not NULL, only files that could still equal these are read */
	struct pd_strings passed_over; /* mount points, as paths below `root` */
};

/* What the walk writes, each followed by a path and a NUL. */
struct pd_seal_step {
	enum {
		PD_STEP_REACHED, /* it is about to touch that path */
		PD_STEP_FOUND,
		PD_STEP_FAILED, /* at the path last reached; it is the last step */
	} type;
	int error;
	struct pd_sealed file; /* without its path */
};

/* A pd_watched_work, whose context is a struct pd_seal_walk. */
void pd_seal_walk(void *context, int output);

#endif
