/* SPDX-License-Identifier: GPL-2.0-only */
/* All that the compiler may ask of the machine. userspace/host.h has the real one. */
#ifndef PADDOCK_HOST_H
#define PADDOCK_HOST_H

#include "policy-compiler/memory.h"

/* What lstat() says. */
struct pd_node {
	uint32_t mode, uid;
	uint32_t major, minor; /* of a device node */
	const char *target;    /* of a symbolic link; the host owns it */
};

/* A line of mountinfo, unescaped. */
struct pd_mount {
	uint32_t id, parent;
	uint32_t device; /* major << 20 | minor */
	char *root, *point, *type;
	bool hidden; /* another mount covers its mount point */
};

struct pd_mounts {
	struct pd_mount *items;
	size_t count, capacity;
};

/* Each returns 0 or -errno. */
struct pd_host {
	/* -EFBIG past `limit` bytes. */
	int (*read_file)(struct pd_host *host, const char *path, size_t limit, struct pd_text *content);
	/* Sorted, without `.` and `..`. */
	int (*list)(struct pd_host *host, const char *directory, struct pd_strings *names);
	/* `path` is absolute, with no link before its last name. -EREMOTE where looking could hang. */
	int (*inspect)(struct pd_host *host, const char *path, struct pd_node *node);
	/* The caller frees `*absolute`. */
	int (*locate)(struct pd_host *host, const char *path, char **absolute);
	/* The host owns them. */
	int (*mounts)(struct pd_host *host, const struct pd_mounts **mounts);
	/* As in struct pd_path_pattern. */
	int (*identify)(struct pd_host *host, const struct pd_mount *mount, uint32_t *magic, uint32_t *birth);
};

#endif
