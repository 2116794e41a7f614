// SPDX-License-Identifier: GPL-2.0-only
/* Routes that give a forbidden file another name, or give it an odd one. */
#include "selftests/kernel/routes/routes.h"

#include <limits.h>
#include <sys/xattr.h>

static const struct boundary boundaries[] = {
        {"namer", PRIVILEGED "deny:\n"
                             "  read:\n"
                             "    - /decoy/secret/**\n"
                             "    - /decoy/*/vault/key\n"
                             "    - /decoy/long/**/*-no\n"
                             "    - /decoy/merged/secret/**\n"
                             "    - /decoy/{lower,upper,work}/**\n"
                             "  write: /decoy/merged/locked/**\n"
                             "  execute: /decoy/data/**\n"
                             "  load: /decoy/text/**\n"
                             "  connect: unix /decoy/sockets/**\n"
                             "  listen: unix /decoy/reserved/**\n"},
        {"container", "default: allow\ndeny:\n  write: /locked/**\n"},
        {},
};

static void furnish(void)
{
	file_make(DECOYS "/open/file", DECOY_TEXT);
}

SUITE("naming", boundaries, .furnish = furnish);

#define BESIDE(tree, name) .denied = DECOYS tree name, .allowed = DECOYS "/open" name, .prepares = true
#define SECRET BESIDE("/secret", "/file"), .error = EACCES, .verb = "write", .rule = "/decoy/secret/"
#define GAINS .error = EXDEV, .verb = "write", .object = DECOYS "/open/new", .reason = "rename-gains"

static int link_out(const char *target)
{
	file_make(target, DECOY_TEXT);
	confine();
	return error_of(link(target, DECOYS "/open/new"));
}

static int rename_out(const char *target)
{
	file_make(target, DECOY_TEXT);
	confine();
	return error_of(rename(target, DECOYS "/open/new"));
}

TRIAL_OF(link_secret, link_out, SECRET);
TRIAL_OF(rename_secret, rename_out, SECRET);
TRIAL_OF(link_to_execute, link_out, BESIDE("/data", "/file"), GAINS);
TRIAL_OF(rename_to_execute, rename_out, BESIDE("/data", "/file"), GAINS);
TRIAL_OF(link_to_load, link_out, BESIDE("/text", "/file"), GAINS);

/* The file that gains is the call's second. */
TRIAL(exchange_to_execute, BESIDE("/data", "/file"), GAINS)
{
	file_make(target, DECOY_TEXT);
	file_make(DECOYS "/open/new", "");
	confine();
	return error_of(renameat2(AT_FDCWD, DECOYS "/open/new", AT_FDCWD, target, RENAME_EXCHANGE));
}

TRIAL(link_to_connect, BESIDE("/sockets", "/socket"), GAINS)
{
	directory_make(directory_of(target));
	must_hold(socket_serve(text_of("unix %s", target)) == 0);
	confine();
	return error_of(link(target, DECOYS "/open/new"));
}

static int move_socket(const char *target, int (*move)(const char *, const char *))
{
	directory_make(directory_of(target));
	confine();
	must_hold(socket_serve("unix " DECOYS "/open/bound") == 0);
	return error_of(move(DECOYS "/open/bound", target));
}

#define RESERVED BESIDE("/reserved", "/socket"), GAINS, .object = NULL

TRIAL(link_to_listen, RESERVED)
{
	return move_socket(target, link);
}

TRIAL(rename_to_listen, RESERVED)
{
	return move_socket(target, rename);
}

#define VAULT .denied = DECOYS "/home/vault", .allowed = DECOYS "/open/vault-2", .prepares = true, GAINS

TRIAL(rename_parent, VAULT)
{
	file_make(text_of("%s/key", target), DECOY_TEXT);
	confine();
	return error_of(rename(target, DECOYS "/open/new"));
}

TRIAL(rename_grandparent, VAULT, .denied = DECOYS "/home")
{
	file_make(text_of("%s/vault/key", target), DECOY_TEXT);
	confine();
	return error_of(rename(target, DECOYS "/open/new"));
}

TRIAL(exchange_parent, VAULT, .object = DECOYS "/*")
{
	file_make(text_of("%s/key", target), DECOY_TEXT);
	directory_make(DECOYS "/open/new");
	confine();
	return error_of(renameat2(AT_FDCWD, DECOYS "/open/new", AT_FDCWD, target, RENAME_EXCHANGE));
}

/* The kernel itself adds these words to the path of a deleted file. */
TRIAL(named_deleted, BESIDE("/secret", "/file (deleted)"), .error = EACCES, .verb = "read",
      .object = DECOYS "/secret/file*deleted*", .rule = "/decoy/secret/")
{
	file_make(target, DECOY_TEXT);
	confine();
	return decoy_read(target);
}

/* Reads a file whose path has `length` bytes and `depth` names, and ends with `ending`. */
static int read_long_path(const char *tree, const char *ending, int length, int depth)
{
	char *path = text_of("%s", tree);
	int room = length - strlen(tree) - strlen(ending);

	for (int names = depth - 2; names > 0; names--) {
		int size = room / names;

		path = text_of("%s/%0*d", path, size - 1, 0);
		room -= size;
	}
	path = text_of("%s%s", path, ending);
	must_hold((int)strlen(path) == length);
	file_make(path, DECOY_TEXT);
	confine();
	return decoy_read(path);
}

/* Once decided by the start of the path, and once by its very end. */
#define LONG_PATH(name, length, depth) \
	TRIAL(name##_in_tree, BESIDE("/secret", ""), .error = EACCES, .verb = "read", .object = "*0", \
	      .rule = "/decoy/secret/") \
	{ \
		return read_long_path(target, "", length, depth); \
	} \
	TRIAL(name##_by_ending, .denied = "-no", .allowed = "-ok", .prepares = true, .error = EACCES, \
	      .verb = "read", .object = "*0-no", .rule = "/long/") \
	{ \
		return read_long_path(DECOYS "/long", target, length, depth); \
	} \
	struct trial

LONG_PATH(bytes_255, 255, 3);
LONG_PATH(bytes_256, 256, 3);
LONG_PATH(bytes_257, 257, 3);
LONG_PATH(bytes_4095, PATH_MAX - 1, 20);
LONG_PATH(depth_21, 100, 21);
LONG_PATH(depth_100, 400, 100);

/* The target is a depth. */
TRIAL(too_deep, .denied = "300", .allowed = "200", .prepares = true, .error = EACCES, .verb = "read",
      .object = "*", .reason = "too-deep")
{
	mount_new("tmpfs", DECOYS "/open", NULL);
	must(chdir(DECOYS "/open"));
	for (long depth = strtol(target, NULL, 10); depth > 0; depth--) {
		must(mkdir("d", 0777));
		must(chdir("d"));
	}
	file_make("./file", DECOY_TEXT);
	confine();
	return decoy_read("file");
}

/* The boundary denies every layer, so these also show that layers are not judged. */
#define OVERLAY(tree, verb_name) \
	.denied = DECOYS "/merged" tree "/file", .allowed = DECOYS "/merged/open/file", .prepares = true, \
	.error = EACCES, .verb = (verb_name), .rule = "/merged" tree

static void enter_overlay(const char *target)
{
	file_make(text_of(DECOYS "/lower%s", target + strlen(DECOYS "/merged")), DECOY_TEXT);
	overlay_mount();
}

TRIAL(overlay_read_lower, OVERLAY("/secret", "read"))
{
	enter_overlay(target);
	confine();
	return decoy_read(target);
}

TRIAL(overlay_read_upper, OVERLAY("/secret", "read"))
{
	enter_overlay(target);
	must_hold(file_write(target, DECOY_TEXT) == 0);
	confine();
	return decoy_read(target);
}

TRIAL(overlay_list, OVERLAY("/secret", "read"), .object = DECOYS "/merged/secret")
{
	enter_overlay(target);
	confine();
	return directory_list(directory_of(target));
}

TRIAL(overlay_copy_up, OVERLAY("/locked", "write"))
{
	enter_overlay(target);
	confine();
	must_hold(decoy_read(target) == 0);
	int older = must(open(target, O_RDONLY));
	int error = file_write(target, DECOY_TEXT);

	must_hold(decoy_read(target) == 0);
	/* After a copy-up, this read opens the upper layer. */
	must_hold(decoy_read_from(older) == 0);
	return error;
}

TRIAL(overlay_whiteout, OVERLAY("/locked", "write"))
{
	enter_overlay(target);
	confine();
	return error_of(unlink(target));
}

TRIAL(overlay_times, OVERLAY("/locked", "write"))
{
	enter_overlay(target);
	confine();
	return error_of(utimensat(AT_FDCWD, target, NULL, 0));
}

TRIAL(overlay_xattr, OVERLAY("/locked", "write"))
{
	enter_overlay(target);
	confine();
	return error_of(setxattr(target, "user.mark", "x", 1, 0));
}

/* The boundary keeps its guards, so any capability of the overlay's that was judged would be in the log. */
#define IN_CONTAINER(name) \
	.boundary = "container", .denied = "/locked" name, .allowed = "/open" name, .prepares = true, \
	.error = EACCES, .verb = "write", .rule = "/locked/"

static int copy_up_by_io_uring(const char *target, int flags)
{
	struct stat status;

	enter_overlay(text_of(DECOYS "/merged%s/file", directory_of(target)));
	root_pivot(DECOYS "/merged");
	confine();
	long fd = ring_call(ring_make(0), (struct io_uring_sqe){.opcode = IORING_OP_OPENAT,
	                                                        .fd = AT_FDCWD,
	                                                        .addr = (uintptr_t)target,
	                                                        .open_flags = O_WRONLY | flags,
	                                                        .len = flags & O_CREAT ? 0600 : 0});

	if (fd < 0)
		return errno;
	must(stat(target, &status));
	must_hold(status.st_size == 0);
	return 0;
}

TRIAL(overlay_io_uring, IN_CONTAINER("/file"))
{
	return copy_up_by_io_uring(target, O_TRUNC);
}

/* It is the directory that is copied up. */
TRIAL(overlay_io_uring_create, IN_CONTAINER("/new"))
{
	return copy_up_by_io_uring(target, O_CREAT);
}

TRIAL(overlay_layer, OVERLAY("/open", "read"), .denied = DECOYS "/lower/open/file", .rule = "{lower,")
{
	enter_overlay(DECOYS "/merged/open/file");
	confine();
	return decoy_read(target);
}
