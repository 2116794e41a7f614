/* SPDX-License-Identifier: GPL-2.0-only */
/* Switches the kernel from one image to the next. These need the lock, and explain their failures. */
#ifndef PADDOCK_PUBLISH_H
#define PADDOCK_PUBLISH_H

#include "userspace/loader/live.h"

/* Until its last step, which cannot fail, the kernel goes on using `live`. */
int pd_publish(const struct pd_live *live, const struct pd_image *image);
/* Frees what only an earlier image needed, or what a killed loader left. `image` is the one in force. */
int pd_publish_tidy(const struct pd_image *image, uint64_t generation);

#endif
