/* SPDX-License-Identifier: GPL-2.0-only */
/* File system types by the number in their superblock, which is all that a hook can compare cheaply. */
#ifndef PADDOCK_FILE_SYSTEMS_H
#define PADDOCK_FILE_SYSTEMS_H

#include <stdint.h>

struct pd_file_system {
	const char *name;
	uint32_t magic;
};

/* Ended by a NULL name. */
extern const struct pd_file_system pd_file_systems[];
/* By mountinfo's name for the type; 0 if it is unknown. */
uint32_t pd_file_system_magic(const char *type);

#endif
