/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that the boot could not apply, kept for `status` until an `apply` takes them. */
#ifndef PADDOCK_UNAPPLIED_H
#define PADDOCK_UNAPPLIED_H

#include "userspace/output/output.h"

/* An object, to be released, with a sentence under each file's pd_version_path(). */
struct json_object *pd_unapplied_read(void);
/* Explains its failures. */
int pd_unapplied_write(struct json_object *files);

#endif
