/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the text that travels with a block: see enum pd_note_type. */
#ifndef PADDOCK_NOTES_H
#define PADDOCK_NOTES_H

#include "policy-compiler/tables/builder.h"

/* Whether it goes into the annex, if there is one. */
bool pd_note_is_common(const struct pd_note *note);

/* Each returns what goes into the `notes` of the builder's block. */
uint32_t pd_notes_write(struct pd_builder *builder, const struct pd_model *model, bool has_annex);
uint32_t pd_notes_write_common(struct pd_builder *builder, const struct pd_model *model);

#endif
