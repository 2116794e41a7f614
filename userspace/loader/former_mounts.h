/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the host last had the file systems that it has unmounted, as the kernel noted it. */
#ifndef PADDOCK_FORMER_MOUNTS_H
#define PADDOCK_FORMER_MOUNTS_H

#include "userspace/system/mountinfo.h"

/* Appends each one's device, root and point. A path that was not kept is NULL; a point needs a root. */
void pd_former_mounts_read(struct pd_mounts *mounts);

#endif
