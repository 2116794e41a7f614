/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_ROUTES_H
#define SELFTESTS_ROUTES_H

#include <libgen.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "selftests/kernel/support/calls.h"
#include "selftests/kernel/support/sockets.h"
#include "selftests/kernel/support/trial.h"

/* Rules for a boundary in which no guard stands in for the rule under test. */
#define WAIVE(guard) "  " guard ": a test\n"
#define PRIVILEGED "default: allow\nwaive:\n" WAIVE("privileges") WAIVE("mounts")

/* A trial's fields, for the file in a directory that a rule names, beside the one in DECOYS/open. */
#define DECOY_FILE(directory, verb_name) \
	.denied = DECOYS "/" directory "/file", .allowed = DECOYS "/open/file", .error = EACCES, \
	.verb = (verb_name), .rule = "/" directory "/"

static inline char *directory_of(const char *path)
{
	return dirname(text_of("%s", path));
}

static inline int path_descriptor(const char *path)
{
	return must(open(path, O_PATH));
}

/* Opens a file while still unconfined: for routes that start from an inherited descriptor. */
static inline int inherited(const char *path, int flags)
{
	int fd = must(open(path, flags));

	confine();
	return fd;
}

/* An overlay at DECOYS/merged, over DECOYS/lower, which must exist. */
static inline void overlay_mount(void)
{
	directory_make(DECOYS "/upper");
	directory_make(DECOYS "/work");
	mount_new("overlay", DECOYS "/merged",
	          "lowerdir=" DECOYS "/lower,upperdir=" DECOYS "/upper,workdir=" DECOYS "/work");
}

#endif
