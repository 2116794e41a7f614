/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets go of pinned objects. The kernel frees them some time later, and this waits for that. */
#ifndef PADDOCK_RELEASE_H
#define PADDOCK_RELEASE_H

/* A directory of links and programs. Explains its failures. */
int pd_release_hooks(const char *directory);
/* A directory of maps. */
int pd_release_maps(const char *directory);

#endif
