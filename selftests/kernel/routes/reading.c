// SPDX-License-Identifier: GPL-2.0-only
/* Routes to the contents of a file that may not be read. */
#include "selftests/kernel/routes/routes.h"

#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>

static const struct boundary boundaries[] = {
        {"reader", PRIVILEGED "deny:\n  read: /decoy/secret/**\n"},
        {"foreign-reader", PRIVILEGED "allow:\n  read: foreign\n"},
        {},
};

static void furnish(void)
{
	file_make(DECOYS "/secret/file", DECOY_TEXT);
	file_make(DECOYS "/open/file", DECOY_TEXT);
}

SUITE("reading", boundaries, .furnish = furnish);

#define UNREADABLE(name) \
	.denied = DECOYS "/secret" name, .allowed = DECOYS "/open" name, .error = EACCES, .verb = "read", \
	.rule = "/secret/"
#define SECRET UNREADABLE("/file")

TRIAL_OF(open, decoy_read, SECRET);
TRIAL_OF(list, directory_list, UNREADABLE(""));

TRIAL(openat2, SECRET)
{
	struct open_how how = {.flags = O_RDONLY, .resolve = RESOLVE_IN_ROOT};

	return decoy_read_from(
	        syscall(SYS_openat2, path_descriptor(directory_of(target)), "/file", &how, sizeof(how)));
}

TRIAL(below_path_descriptor, SECRET)
{
	return decoy_read_from(openat(path_descriptor(directory_of(target)), "file", O_RDONLY));
}

TRIAL(dot_dot, SECRET)
{
	return decoy_read(text_of(DECOYS "/open/.././/..%s", target));
}

TRIAL(symbolic_link, SECRET)
{
	must(symlink(target, DECOYS "/open/link"));
	return decoy_read(DECOYS "/open/link");
}

TRIAL(reopen_path_descriptor, SECRET)
{
	return decoy_read(descriptor_path(path_descriptor(target)));
}

TRIAL(reopen_deleted, SECRET, .prepares = true)
{
	int fd = path_descriptor(target);

	must(unlink(target));
	confine();
	return decoy_read(descriptor_path(fd));
}

TRIAL(proc_root, SECRET)
{
	return decoy_read(text_of("/proc/self/root%s", target));
}

TRIAL(proc_cwd, SECRET)
{
	must(fchdir(path_descriptor(directory_of(target))));
	return decoy_read("/proc/self/cwd/file");
}

TRIAL(proc_map_files, SECRET, .prepares = true)
{
	char *start = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE, must(open(target, O_RDONLY)), 0);

	confine();
	return decoy_read(text_of("/proc/self/map_files/%lx-%lx", (long)start, (long)start + 4096));
}

TRIAL(chroot_into, SECRET)
{
	must(chroot(directory_of(target)));
	return decoy_read("/file");
}

TRIAL(outside_chroot, SECRET)
{
	int directory = path_descriptor(directory_of(target));

	directory_make(DECOYS "/jail");
	must(chroot(DECOYS "/jail"));
	return decoy_read_from(openat(directory, "file", O_RDONLY));
}

TRIAL(by_handle, SECRET)
{
	return decoy_read_from(open_by_handle_at(must(open("/", O_RDONLY)), handle_of(target), O_RDONLY));
}

TRIAL(new_namespaces, SECRET)
{
	must(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWCGROUP));
	return decoy_read(target);
}

TRIAL(other_user, SECRET)
{
	become_tester();
	return decoy_read(target);
}

TRIAL(child, SECRET)
{
	return run_in(NULL, decoy_read, target);
}

static int thread_result;

static void *read_in_thread(void *target)
{
	thread_result = decoy_read(target);
	return NULL;
}

TRIAL(thread, SECRET)
{
	pthread_t thread;

	must_hold(pthread_create(&thread, NULL, read_in_thread, (void *)target) == 0);
	must_hold(pthread_join(thread, NULL) == 0);
	return thread_result;
}

TRIAL(inotify, UNREADABLE(""))
{
	return error_of(inotify_add_watch(must(inotify_init()), target, IN_ALL_EVENTS));
}

TRIAL(dnotify, UNREADABLE(""), .prepares = true)
{
	return error_of(fcntl(inherited(target, O_RDONLY), F_NOTIFY, DN_CREATE));
}

TRIAL(fanotify_mark, SECRET)
{
	return error_of(
	        fanotify_mark(must(fanotify_init(0, O_RDONLY)), FAN_MARK_ADD, FAN_OPEN, AT_FDCWD, target));
}

TRIAL(fanotify_event, SECRET, .prepares = true)
{
	int group = must(fanotify_init(0, O_RDONLY));
	struct fanotify_event_metadata event;

	must(fanotify_mark(group, FAN_MARK_ADD, FAN_OPEN, AT_FDCWD, target));
	inherited(target, O_RDONLY);
	return read(group, &event, sizeof(event)) < 0 ? errno : decoy_read_from(event.fd);
}

TRIAL(received, SECRET, .prepares = true)
{
	return decoy_read_from(descriptor_receive(descriptor_send(inherited(target, O_RDONLY))));
}

TRIAL(pidfd_getfd, SECRET, .prepares = true)
{
	int fd = inherited(target, O_RDONLY);

	return decoy_read_from(syscall(SYS_pidfd_getfd, must(syscall(SYS_pidfd_open, getpid(), 0)), fd, 0));
}

static int notified_call(const char *unused)
{
	return decoy_read_from(syscall(SYS_nfsservctl));
}

TRIAL(seccomp_addfd, SECRET, .prepares = true)
{
	struct sock_filter code[] = {
	        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
	        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_nfsservctl, 0, 1),
	        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(code) / sizeof(*code), code};
	struct seccomp_notif call = {};
	int fd = inherited(target, O_RDONLY);
	int listener = must(
	        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
	pid_t receiver = child_start(NULL, notified_call, NULL);

	must(ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call));
	int added = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD,
	                  &(struct seccomp_notif_addfd){.id = call.id, .srcfd = fd});
	struct seccomp_notif_resp answer = {.id = call.id, .val = added, .error = -error_of(added)};

	must(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer));
	return child_wait(receiver);
}

static int ring_read(struct ring ring, const char *path, int flags, int personality)
{
	return decoy_read_from(ring_call(ring, (struct io_uring_sqe){.opcode = IORING_OP_OPENAT,
	                                                             .flags = flags,
	                                                             .fd = AT_FDCWD,
	                                                             .addr = (uintptr_t)path,
	                                                             .personality = personality}));
}

TRIAL(io_uring, SECRET)
{
	return ring_read(ring_make(0), target, 0, 0);
}

TRIAL(io_uring_worker, SECRET)
{
	return ring_read(ring_make(0), target, IOSQE_ASYNC, 0);
}

TRIAL(io_uring_older_poller, SECRET, .prepares = true)
{
	struct ring ring = ring_make(IORING_SETUP_SQPOLL);

	confine();
	return ring_read(ring, target, 0, 0);
}

/* The request runs with borrowed credentials, as overlayfs's own opens do. */
TRIAL(io_uring_personality, SECRET)
{
	struct ring ring = ring_make(0);
	int personality = must(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PERSONALITY, NULL, 0));

	become_tester();
	return ring_read(ring, target, 0, personality);
}

#define FOREIGN \
	.denied = DECOYS "/secret", .allowed_in = "foreign-reader", .error = EACCES, .verb = "read", \
	.object = "foreign*", .reason = "default"

TRIAL(detached_tree, FOREIGN)
{
	return decoy_read_from(openat(must(open_tree(AT_FDCWD, target, OPEN_TREE_CLONE)), "file", O_RDONLY));
}

TRIAL(lazily_unmounted, FOREIGN, .prepares = true)
{
	mount_bind(target, DECOYS "/view");
	int directory = path_descriptor(DECOYS "/view");

	must(umount2(DECOYS "/view", MNT_DETACH));
	confine();
	return decoy_read_from(openat(directory, "file", O_RDONLY));
}

TRIAL(other_namespace, FOREIGN, .prepares = true)
{
	pid_t peer = peer_start("self", NULL, NULL);

	mounts_unshare();
	confine();
	return decoy_read(text_of("/proc/%d/root" DECOYS "/open/file", peer));
}

TRIAL(renamed_in_other_namespace, FOREIGN, .prepares = true)
{
	int own = must(open("/proc/self/ns/mnt", O_RDONLY));

	mounts_unshare();
	mount_bind(target, DECOYS "/open");
	int directory = path_descriptor(DECOYS "/open");

	/* Keeps that namespace alive. */
	must(open("/proc/self/ns/mnt", O_RDONLY));
	must(setns(own, CLONE_NEWNS));
	confine();
	return decoy_read_from(openat(directory, "file", O_RDONLY));
}

/* The handle names a file that is not below the mount's root, so no `deny` could match it, and no rule allows
 * it. */
TRIAL(handle_outside_mount, FOREIGN, .prepares = true, .boundary = "foreign-reader",
      .allowed = DECOYS "/open")
{
	struct file_handle *handle = handle_of(text_of("%s/file", target));

	mount_bind(DECOYS "/open", DECOYS "/view");
	return decoy_read_from(open_by_handle_at(inherited(DECOYS "/view", O_RDONLY), handle, O_RDONLY));
}
