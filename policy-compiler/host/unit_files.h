/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which units the host has, and which names are aliases. The answers come from systemd's directories, as its
 * own do, so they need no running systemd and no privilege.
 */
#ifndef PADDOCK_UNIT_FILES_H
#define PADDOCK_UNIT_FILES_H

#include "policy-compiler/host/host.h"

enum pd_unit_file {
	PD_UNIT_FILE_MISSING,
	PD_UNIT_FILE_MASKED,
	PD_UNIT_FILE_PRESENT,
};

/* Of the unit that `glob` names, or of the template whose instances it matches. Missing if it is neither. */
enum pd_unit_file pd_unit_file_of(struct pd_host *host, const char *glob);
/* If that unit or template is an alias, the same glob under the real name, to be freed. Otherwise NULL. */
char *pd_unit_behind_alias(struct pd_host *host, const char *glob);
/* Appends the names of the units that can have a cgroup, with templates and aliases. Some may repeat. */
void pd_unit_files_list(struct pd_host *host, struct pd_strings *names);

/* A boundary records each alias that it followed in a statement: this word, the alias and the real name. */
#define PD_ALIAS_STATEMENT "alias "

#endif
