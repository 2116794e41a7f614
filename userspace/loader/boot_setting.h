/* SPDX-License-Identifier: GPL-2.0-only */
/* How each distribution changes the kernel's command line. */
#ifndef PADDOCK_LOADER_BOOT_SETTING_H
#define PADDOCK_LOADER_BOOT_SETTING_H

/* The steps that add `setting` on this host, as one sentence to be freed. */
char *pd_boot_setting_steps(const char *setting);

#endif
