/* SPDX-License-Identifier: GPL-2.0-only */
/* A resource's `spec` as a boundary file, with one value on each line, so that a line names a place in it. */
#ifndef PADDOCK_AGENT_SPEC_TEXT_H
#define PADDOCK_AGENT_SPEC_TEXT_H

#include "policy-compiler/language/diagnostics.h"

#include <json-c/json.h>

/* All zeroes is empty. */
struct pd_spec_text {
	struct pd_text text;
	struct pd_strings places; /* for each line, as `spec.deny.read[0]` */
};

/* `name` takes the place of any in the spec. */
void pd_spec_text_write(struct pd_spec_text *written, const char *name, struct json_object *spec);
/* `PLACE: MESSAGE; SUGGESTION`, to be freed; or NULL. `file` is the name that the text was given. */
char *pd_spec_text_first(const struct pd_spec_text *written, const char *file,
                         const struct pd_diagnostics *diagnostics, enum pd_severity severity);
void pd_spec_text_free(struct pd_spec_text *written);

#define AUTO_SPEC_TEXT CLEANUP(pd_spec_text_free)

#endif
