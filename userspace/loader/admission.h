/* SPDX-License-Identifier: GPL-2.0-only */
/* What a change may not do to this host. */
#ifndef PADDOCK_ADMISSION_H
#define PADDOCK_ADMISSION_H

#include "userspace/loader/change.h"

/* `image` is the change's result. Sets `confines_caller`, counts the instances, and explains any refusal. */
int pd_change_admit(struct pd_change *change, const struct pd_image *image, bool *confines_caller);

#endif
