/* SPDX-License-Identifier: GPL-2.0-only */
/* Judges a saved log again, by a changed policy. */
#ifndef PADDOCK_REPLAY_H
#define PADDOCK_REPLAY_H

#include "policy-compiler/policy.h"
#include "userspace/output/output.h"

#include <json-c/json.h>

/*
 * Reads `log --json` lines from `path`, or standard input for "-". Prints what would now get another verdict,
 * or adds it to `json` if that is not NULL. Returns the exit status: 1 if anything would.
 */
enum pd_exit pd_replay(const struct pd_policy *policy, struct pd_host *host, const char *path,
                       struct json_object *json);

#endif
