/* SPDX-License-Identifier: GPL-2.0-only */
/* A host made of tables, so that the front end can be tested against any machine. */
#ifndef PADDOCK_FAKE_HOST_H
#define PADDOCK_FAKE_HOST_H

#include "policy-compiler/host/host.h"

struct fake_file {
	const char *path;
	struct pd_node node;
	const char *content; /* of a boundary file */
};

/* Parents that are not listed are directories that only root may write. */
struct fake_host {
	struct pd_host host;
	VEC(struct fake_file) files;
	struct pd_mounts mounts;
	VEC(struct pd_listing *) listings;
};

/* Starts with an ext4 root on 8:1. Strings given to it are not copied. */
void fake_host_init(struct fake_host *fake);
void fake_host_free(struct fake_host *fake);

/* Adds the file, or replaces it. */
void fake_put(struct fake_host *fake, const char *path, struct pd_node node, const char *content);
void fake_link(struct fake_host *fake, const char *path, const char *target);
/* The generation of a tmpfs's root is its mount's ID. */
void fake_mount(struct fake_host *fake, const char *type, unsigned major, unsigned minor, const char *root,
                const char *point);

#endif
