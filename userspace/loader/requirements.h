/* SPDX-License-Identifier: GPL-2.0-only */
/* What a host must have before anything is loaded. */
#ifndef PADDOCK_REQUIREMENTS_H
#define PADDOCK_REQUIREMENTS_H

#include "policy-compiler/base/memory.h"

struct pd_requirement {
	const char *name;
	/* Returns NULL if it is met, else what is wrong, to be freed. */
	char *(*lack)(void);
	const char *remedy; /* NULL where it depends on the distribution */
};

/* Ends with a zeroed one. */
extern const struct pd_requirement pd_requirements[];

/* For one that is not met. To be freed. */
char *pd_requirement_remedy(const struct pd_requirement *requirement);
/* Explains each that is not met. */
int pd_requirements_check(void);

/* Whether the container engines will run the hook that binds `annotation` selectors. */
bool pd_oci_hook_installed(void);
/* Whether the kernel's command line has `paddock=off`. */
bool pd_switched_off_at_boot(void);

#endif
