// SPDX-License-Identifier: GPL-2.0-only
/* Routes for a 32-bit program. Paddock tells some of these calls apart only by their numbers. */
#include "selftests/kernel/routes/routes.h"

#define PROGRAM "build/selftests/tools/call_32bit"
#define MOUNTED DECOYS "/mounted"

static const struct boundary boundaries[] = {
        {"compat", "default: allow\n"
                   "deny:\n"
                   "  read: /decoy/secret/**\n"
                   "  write: /decoy/locked/**\n"
                   "  kernel: keyring\n"
                   "waive:\n" WAIVE("privileges")},
        {"compat-waived", PRIVILEGED WAIVE("kernel-control")},
        {},
};

static void furnish(void)
{
	file_make(DECOYS "/secret/file", DECOY_TEXT);
	file_make(DECOYS "/locked/file", DECOY_TEXT);
	file_make(DECOYS "/open/file", DECOY_TEXT);
	mount_new("tmpfs", MOUNTED, NULL);
}

SUITE("compat", boundaries, .furnish = furnish);

/* The program exits with the call's errno. */
static int call_32bit(const char *call, const char *path)
{
	execl(PROGRAM, PROGRAM, call, path, NULL);
	broken("cannot run " PROGRAM ": %s", strerror(errno));
}

#define COMPAT(call, path, ...) \
	TRIAL(call, __VA_ARGS__) \
	{ \
		return call_32bit(#call, path); \
	} \
	struct trial

COMPAT(open, target, DECOY_FILE("secret", "read"));
COMPAT(truncate, target, DECOY_FILE("locked", "write"));
COMPAT(utimes, target, DECOY_FILE("locked", "write"));
COMPAT(set_flags, target, DECOY_FILE("locked", "write"));

#define INTERFACE(name) .denied = (name), .allowed_in = "compat-waived", .error = EPERM, .verb = "kernel"
#define MOUNTING INTERFACE("mount"), .guard = "mounts"

COMPAT(umount2, MOUNTED, MOUNTING);
COMPAT(pivot_root, MOUNTED, MOUNTING);
COMPAT(open_tree, MOUNTED, MOUNTING);
COMPAT(setns, "/proc/self/ns/mnt", MOUNTING);
COMPAT(kexec_load, "", INTERFACE("kexec"), .guard = "kernel-control");
COMPAT(add_key, "", INTERFACE("keyring"), .rule = "keyring");
COMPAT(keyctl, "", INTERFACE("keyring"), .rule = "keyring");
