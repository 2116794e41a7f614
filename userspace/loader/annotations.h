/* SPDX-License-Identifier: GPL-2.0-only */
/* `annotation` selectors. The kernel cannot see annotations, so each change turns them into bindings. */
#ifndef PADDOCK_ANNOTATIONS_H
#define PADDOCK_ANNOTATIONS_H

#include "userspace/loader/change.h"

#include <json-c/json.h>

/* Whether they meet every term of one `annotation` selector. */
bool pd_annotations_have(const char *terms, struct json_object *annotations);
/* Whether one of the boundary's `annotation` selectors matches: those under `except`, or the others. */
bool pd_annotations_match(const struct pd_block *block, bool except, struct json_object *annotations);
/* Whether an `except` that goes by names, not annotations, takes the cgroup out. */
bool pd_block_excepts(const struct pd_block *block, const struct pd_cgroup *cgroup);

/*
 * Makes the change's bindings agree with its boundaries, for every recorded container. Explains its failures.
 */
int pd_change_bind_containers(struct pd_change *change);

#endif
