/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Locks that only root outside every boundary can take. Whoever can open a file can lock it, so each is a
 * directory at the top of bpffs, which the tamper guard hides and which is root's alone.
 */
#ifndef PADDOCK_LOCKS_H
#define PADDOCK_LOCKS_H

#include <stdbool.h>

/* Makes the directory if need be, waits, and gives a descriptor. Explains its failures. */
int pd_bpffs_lock(const char *path);
/* Removes the directory if it is empty. */
void pd_bpffs_unlock(const char *path, int *lock);
/* Whether a user has taken the name, as anybody can in a bpffs with the default mode. Locking takes it back.
 */
bool pd_bpffs_is_squatted(const char *path);

#endif
