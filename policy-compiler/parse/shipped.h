/* SPDX-License-Identifier: GPL-2.0-only */
/* The guards and rule sets that scripts/embed-policies builds into the program. */
#ifndef PADDOCK_SHIPPED_H
#define PADDOCK_SHIPPED_H

struct pd_shipped_file {
	const char *name; /* `guards/metadata.yaml`, `rule-sets/base.yaml` */
	const char *text;
};

/* Sorted, and ended by a NULL name. */
extern const struct pd_shipped_file pd_shipped_files[];

#endif
