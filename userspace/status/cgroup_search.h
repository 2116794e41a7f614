/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks through the cgroups that exist now. */
#ifndef PADDOCK_STATUS_CGROUP_SEARCH_H
#define PADDOCK_STATUS_CGROUP_SEARCH_H

#include "policy-compiler/tables/block.h"

/* Appends the paths of the cgroups directly below this one, in order of name. The root is "". */
void pd_cgroup_children(const char *path, struct pd_strings *children);
/* Appends the topmost cgroups that a `cgroups` or `units` selector matches. It looks only where they can be.
 */
void pd_cgroups_matching(const struct pd_stored_selector *selector, struct pd_strings *paths);

#endif
