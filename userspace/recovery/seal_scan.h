/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers the files of a seal. A mount that does not answer is passed over, and counts as one file. */
#ifndef PADDOCK_RECOVERY_SEAL_SCAN_H
#define PADDOCK_RECOVERY_SEAL_SCAN_H

#include "userspace/recovery/seal.h"

/* With `earlier`, it reads only the files that could still be equal to those. Explains its failures. */
int pd_seal_scan(const struct pd_block *block, const char *root, const struct pd_seal *earlier,
                 struct pd_seal *seal);

#endif
