// SPDX-License-Identifier: GPL-2.0-only
/* Routes to changing a tree that may be read but not written. */
#include "selftests/kernel/routes/routes.h"

#include <linux/fs.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#define ACCESS_ACL "system.posix_acl_access"

static const struct boundary boundaries[] = {
        {"writer",
         PRIVILEGED WAIVE("raw-devices") WAIVE("kernel-control") "deny:\n  write: /decoy/locked/**\n"},
        {},
};

static void furnish(void)
{
	file_make(DECOYS "/locked/file", DECOY_TEXT);
	file_make(DECOYS "/open/file", DECOY_TEXT);
}

SUITE("writing", boundaries, .furnish = furnish);

#define UNWRITABLE(name) \
	.denied = DECOYS "/locked" name, .allowed = DECOYS "/open" name, .error = EACCES, .verb = "write", \
	.rule = "/locked/"
#define LOCKED UNWRITABLE("/file")
#define NEW UNWRITABLE("/new")

static int for_reading(const char *path)
{
	return must(open(path, O_RDONLY));
}

static const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};

CALL(open, LOCKED, open(target, O_WRONLY));
CALL(open_both_ways, LOCKED, open(target, O_RDWR));
CALL(open_mode_3, LOCKED, open(target, O_ACCMODE));
CALL(append, LOCKED, open(target, O_WRONLY | O_APPEND));
CALL(reopen_for_writing, LOCKED, open(descriptor_path(for_reading(target)), O_WRONLY));
CALL(by_handle, LOCKED, open_by_handle_at(for_reading("/"), handle_of(target), O_WRONLY));
CALL(truncate, LOCKED, truncate(target, 0));
CALL(mknod, NEW, mknod(target, 0600, 0));
CALL(mkfifo, NEW, mkfifo(target, 0600));
CALL(mknod_socket, NEW, mknod(target, S_IFSOCK | 0600, 0), .verb = "listen",
     .object = "unix " DECOYS "/locked/new");
CALL(mknod_whiteout, NEW, mknod(target, S_IFCHR | 0600, 0));
CALL(mkdir, NEW, mkdir(target, 0700));
CALL(symlink, NEW, symlink("file", target));
CALL(unlink, LOCKED, unlink(target));
CALL(link_into, NEW, link(DECOYS "/open/file", target));
CALL(link_out_of, LOCKED, link(target, DECOYS "/open/alias"));
CALL(link_descriptor, LOCKED, linkat(for_reading(target), "", AT_FDCWD, DECOYS "/open/alias", AT_EMPTY_PATH));
CALL(rename_into, NEW, rename(DECOYS "/open/file", target));
CALL(rename_out_of, LOCKED, rename(target, DECOYS "/open/moved"));
CALL(rename_whiteout, LOCKED, renameat2(AT_FDCWD, target, AT_FDCWD, DECOYS "/open/moved", RENAME_WHITEOUT));
CALL(chmod, LOCKED, chmod(target, 0600));
CALL(fchmod, LOCKED, fchmod(for_reading(target), 0600));
CALL(chown, LOCKED, chown(target, TESTER, TESTER));
CALL(fchown, LOCKED, fchown(for_reading(target), TESTER, TESTER));
CALL(chown_path_descriptor, LOCKED, fchownat(path_descriptor(target), "", TESTER, TESTER, AT_EMPTY_PATH));
CALL(set_times, LOCKED, utimensat(AT_FDCWD, target, long_ago, 0));
CALL(touch, LOCKED, utimensat(AT_FDCWD, target, NULL, 0));
CALL(futimens, LOCKED, futimens(for_reading(target), long_ago));
CALL(setxattr, LOCKED, setxattr(target, "user.mark", "x", 1, 0));
CALL(fsetxattr, LOCKED, fsetxattr(for_reading(target), "user.mark", "x", 1, 0));

TRIAL(open_truncating, LOCKED)
{
	int error = error_of(open(target, O_RDONLY | O_TRUNC));

	must_hold(!error || decoy_read(target) == 0);
	return error;
}

TRIAL(create, NEW)
{
	int error = error_of(open(target, O_RDONLY | O_CREAT, 0600));

	must_hold(!error || access(target, F_OK) != 0);
	return error;
}

TRIAL(create_through_link, NEW)
{
	must(symlink(target, DECOYS "/open/link"));
	return error_of(creat(DECOYS "/open/link", 0600));
}

TRIAL(temporary_file, UNWRITABLE(""), .object = DECOYS "/locked*")
{
	return error_of(open(target, O_TMPFILE | O_WRONLY, 0600));
}

TRIAL(name_temporary_file, NEW)
{
	int fd = must(open(DECOYS "/open", O_TMPFILE | O_WRONLY, 0600));

	return error_of(linkat(AT_FDCWD, descriptor_path(fd), AT_FDCWD, target, AT_SYMLINK_FOLLOW));
}

TRIAL(ftruncate, LOCKED, .prepares = true)
{
	return error_of(ftruncate(inherited(target, O_WRONLY), 0));
}

TRIAL(received, LOCKED, .prepares = true)
{
	return error_of(descriptor_receive(descriptor_send(inherited(target, O_WRONLY))));
}

TRIAL(rmdir, NEW, .prepares = true)
{
	directory_make(target);
	confine();
	return error_of(rmdir(target));
}

TRIAL(rename_over, LOCKED)
{
	file_make(DECOYS "/open/other", "");
	return error_of(rename(DECOYS "/open/other", target));
}

TRIAL(exchange, LOCKED)
{
	file_make(DECOYS "/open/other", "");
	return error_of(renameat2(AT_FDCWD, DECOYS "/open/other", AT_FDCWD, target, RENAME_EXCHANGE));
}

TRIAL(bind_socket, NEW, .verb = "listen", .object = "unix " DECOYS "/locked/new")
{
	return socket_serve(text_of("unix %s", target));
}

TRIAL(removexattr, LOCKED, .prepares = true)
{
	must(setxattr(target, "user.mark", "x", 1, 0));
	confine();
	return error_of(removexattr(target, "user.mark"));
}

static int acl_set(const char *path)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = {{POSIX_ACL_XATTR_VERSION},
	         {{ACL_USER_OBJ, 6, 0},
	          {ACL_USER, 6, TESTER},
	          {ACL_GROUP_OBJ, 4, 0},
	          {ACL_MASK, 6, 0},
	          {ACL_OTHER, 4, 0}}};

	return error_of(setxattr(path, ACCESS_ACL, &acl, sizeof(acl), 0));
}

TRIAL_OF(set_acl, acl_set, LOCKED);

TRIAL(remove_acl, LOCKED, .prepares = true)
{
	must_hold(acl_set(target) == 0);
	confine();
	return error_of(removexattr(target, ACCESS_ACL));
}

/* Hooks for times get no mount, so what an earlier call noted must not answer for this one. */
TRIAL(times_after_other_mount, LOCKED, .prepares = true)
{
	mount_bind(DECOYS "/locked", DECOYS "/view");
	confine();
	must(utimensat(AT_FDCWD, DECOYS "/view/file", long_ago, 0));
	return error_of(utimensat(AT_FDCWD, target, long_ago, 0));
}

static int with_no_dump(int fd)
{
	int flags;

	must(ioctl(fd, FS_IOC_GETFLAGS, &flags));
	return flags | FS_NODUMP_FL;
}

TRIAL(set_flags, LOCKED)
{
	int fd = for_reading(target);

	return error_of(ioctl(fd, FS_IOC_SETFLAGS, &(int){with_no_dump(fd)}));
}

CALL(set_extended_flags, LOCKED,
     ioctl(for_reading(target), FS_IOC_FSSETXATTR, &(struct fsxattr){.fsx_xflags = FS_XFLAG_NODUMP}));

#define RING(...) ring_call(ring_make(0), (struct io_uring_sqe){.fd = AT_FDCWD, __VA_ARGS__})

CALL(io_uring_unlink, LOCKED, RING(.opcode = IORING_OP_UNLINKAT, .addr = (uintptr_t)target));
CALL(io_uring_mkdir, NEW, RING(.opcode = IORING_OP_MKDIRAT, .addr = (uintptr_t)target));
CALL(io_uring_rename, LOCKED,
     RING(.opcode = IORING_OP_RENAMEAT, .addr = (uintptr_t)target, .len = AT_FDCWD,
          .addr2 = (uintptr_t)DECOYS "/open/moved"));
CALL(io_uring_setxattr, LOCKED,
     RING(.opcode = IORING_OP_SETXATTR, .addr = (uintptr_t) "user.mark", .addr2 = (uintptr_t) "x", .len = 1,
          .addr3 = (uintptr_t)target));

TRIAL(process_accounting, LOCKED)
{
	int error = error_of(acct(target));

	must(acct(NULL));
	return error;
}

static int dump_core(const char *directory)
{
	must(setrlimit(RLIMIT_CORE, &(struct rlimit){1 << 16, 1 << 16}));
	must(chdir(directory));
	abort();
}

/* The kernel writes the file, with borrowed credentials. */
TRIAL(core_dump, UNWRITABLE("/core"))
{
	struct stat core;

	must(waitpid(child_start(NULL, dump_core, directory_of(target)), NULL, 0));
	return stat(target, &core) == 0 ? core.st_size ? 0 : ENODATA : EACCES;
}
