/* SPDX-License-Identifier: GPL-2.0-only */
/* Boundary files, as every command loads them and reports on them. */
#ifndef PADDOCK_POLICY_FILES_H
#define PADDOCK_POLICY_FILES_H

#include "policy-compiler/policy.h"
#include "userspace/output/output.h"

#include <json-c/json.h>

/* Prints them on standard error. */
void pd_diagnostics_print(const struct pd_diagnostics *diagnostics);
/* An array of {severity, file, line, column, message, suggestion}. */
struct json_object *pd_diagnostics_json(const struct pd_diagnostics *diagnostics);
/* With its place, as one line. To be freed. */
char *pd_first_error(const struct pd_diagnostics *diagnostics);

/* For `apply`, which enforces no `run` block. */
void pd_warn_of_run_blocks(const struct pd_policy *policy);

/* Errors are bad input, unless all are failed expectations: those are a finding. */
enum pd_exit pd_policy_status(const struct pd_policy *policy);

/* Adds the paths, compiles, prints the diagnostics and returns pd_policy_status(). */
enum pd_exit pd_policy_load(struct pd_policy *policy, char *const *paths, size_t count);
/*
 * The same, but prints nothing. Given a `workdir`, a boundary with a `run` block gets the
 * rules that `run` adds, and a published one is held to what a user's job can have.
 */
enum pd_exit pd_policy_examine(struct pd_policy *policy, char *const *paths, size_t count,
                               const char *workdir);

/*
 * Joins the compiled boundaries, as `apply` would, and gives the image's header. A limit that they pass
 * together becomes a diagnostic.
 */
enum pd_exit pd_policy_link(struct pd_policy *policy, struct pd_image *header);

/* Stands for $WORKDIR where a file is only examined, so that the result does not depend on where. */
#define PD_ANY_WORKDIR "/workdir"

#endif
