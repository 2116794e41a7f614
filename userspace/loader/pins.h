/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Paddock's directory in bpffs, which is all the state that it keeps:
 *
 *   layout          a symbolic link whose text is the PD_LAYOUT of the last build that changed anything
 *   maps/NAME       the maps of bpf-lsm/base/maps.h
 *   hooks-DIGEST/   the links of one load: see hooks.h
 *   retired/ID      a detached program that is yet to be freed: see release.h
 *   taps/ID/        locked by each tap's reader
 */
#ifndef PADDOCK_PINS_H
#define PADDOCK_PINS_H

#include "userspace/system/files.h"
#include "userspace/system/paths.h"

#include <bpf/bpf.h>

#define PD_PINNED_MAPS PD_PINS "/maps"
#define PD_LOAD_PREFIX PD_PINS "/hooks-"
#define PD_UNFINISHED_LOAD PD_PINS "/unfinished"
#define PD_RETIRED PD_PINS "/retired"

/* A descriptor or -errno. */
int pd_map_open(const char *name);
/* 0 if `fd` is no map. */
uint32_t pd_map_id(int fd);
/* Leaves `value` alone unless it returns 0. */
int pd_map_get(const char *name, const void *key, void *value);

/* bpffs has no regular files, so a symbolic link holds each small text. NULL if absent; else to be freed. */
char *pd_label_read(const char *directory, const char *name);
int pd_label_write(const char *directory, const char *name, const char *text);

/* The lock of every change, on the directory itself: see locks.h. */
int pd_pins_lock(void);
void pd_pins_unlock(int *lock);
bool pd_layout_is_readable(uint32_t layout);
bool pd_pins_layout_is_readable(void);
/* Fails if there is pinned state that this build cannot read. */
int pd_pins_check_layout(void);
/* Under the lock: gets an empty directory ready for a load. */
int pd_pins_prepare(void);
/*
 * Under the lock, once only this build's programs are attached and before it publishes: keeps older builds
 * away, such as a `run` that started before an upgrade and would put its own programs back.
 */
int pd_pins_raise_layout(void);

#endif
