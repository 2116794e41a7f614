// SPDX-License-Identifier: GPL-2.0-only
/* Each verb and each form of object, mostly as `allow` rules under `default: deny`. */
#include <linux/netlink.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "selftests/kernel/support/calls.h"
#include "selftests/kernel/support/sockets.h"
#include "selftests/kernel/support/trial.h"

#define KEPT "/srv/decoy-kept"
#define LONG_NAME "a-name-that-is-longer-than-one-piece-of-thirty-two-bytes-and-than-two-of-them-"

static const struct boundary boundaries[] = {
        {"listed", "allow:\n"
                   "  read:\n"
                   "    - /decoy/exact\n"
                   "    - /decoy/star/*.txt\n"
                   "    - /decoy/one/?\n"
                   "    - /decoy/range/[a-c]\n"
                   "    - /decoy/{www,media}/file\n"
                   "    - /decoy/tree/**\n"
                   "    - /decoy/middle/**/leaf\n"
                   "    - /decoy/" LONG_NAME "1\n"
                   "    - /proc/self/status\n"
                   "    - /etc/ld.so.cache\n"
                   "    - fs ramfs /inside/**\n"
                   "  write:\n"
                   "    - /decoy/writable\n"
                   "    - owned /decoy/shared/**\n"
                   "  load: [/decoy/library, /usr/lib/**]\n"
                   "  execute: /decoy/program\n"
                   "  device: [/dev/null, char 1:5 ro]\n"
                   "  connect:\n"
                   "    - tcp 127.0.1.0/24 7001\n"
                   "    - tcp 127.0.0.1 7010-7020\n"
                   "    - udp ::1 7001\n"
                   "    - unix /decoy/run/*.sock\n"
                   "    - unix @decoy-*\n"
                   "  listen:\n"
                   "    - tcp 8080\n"
                   "    - udp 127.0.0.1 0\n"
                   "    - unix /decoy/run/*.sock\n"
                   "  socket: netlink route\n"
                   "  ptrace: self\n"
                   "  capability: chown\n"
                   "  kernel: io_uring\n"
                   "deny:\n"
                   "  read: /decoy/tree/**/.git/**\n"},
        {"empty", ""},
        {"by-peer", "allow:\n  connect: unix self\n  listen: unix @decoy\n"},
        {"anything",
         "allow:\n  read: any\n  execute: any\n  device: any\n  capability: any\n  kernel: any\n"},
        {"by-host-name", "default: allow\ndeny:\n  read:\n    - host " KEPT "/secret/**\n    - fs ramfs\n"},
        {"withdrawn",
         "default: allow\ndeny:\n  read: /decoy/program\n  signal: self\n  inspect: self\n  ipc: self\n"},
        {"watching", "mode: audit\ndefault: allow\ndeny:\n  read: /decoy/secret\n  connect: tcp 7001\n"},
        {"noting", "default: allow\naudit:\n  read: /decoy/secret\n  connect: tcp 7001\n"},
        {"noting-denials", "allow:\n  read: /decoy/open\naudit:\n  read: /decoy/secret\n"},
        {},
};

static void set_up(void)
{
	file_make(KEPT "/secret/file", DECOY_TEXT);
	file_make(KEPT "/open/file", DECOY_TEXT);
}

static void tear_down(void)
{
	tree_remove(KEPT);
}

SUITE("rules", boundaries, .set_up = set_up, .tear_down = tear_down);

#define ONLY(verb_name, yes, no) \
	.allowed = (yes), .denied = (no), .prepares = true, .error = EACCES, .verb = (verb_name), \
	.reason = "default"
#define FILES(verb_name, yes, no) ONLY(verb_name, DECOYS yes, DECOYS no)

static const char *decoy(const char *path)
{
	file_make(path, DECOY_TEXT);
	confine();
	return path;
}

static int reads(const char *path)
{
	return decoy_read(decoy(path));
}

static int writes(const char *path)
{
	return file_write(decoy(path), "x");
}

static int loads(const char *path)
{
	return descriptor_map(open(decoy(path), O_RDONLY), PROT_EXEC);
}

static int executes(const char *path)
{
	file_copy("/usr/bin/true", path);
	confine();
	return program_exec(path);
}

TRIAL_OF(exact_name, reads, FILES("read", "/exact", "/exactly"), .explained = true);
TRIAL_OF(exact_name_has_no_children, reads, FILES("read", "/exact", "/exact/file"));
TRIAL_OF(long_name, reads, FILES("read", "/" LONG_NAME "1", "/" LONG_NAME "2"));
TRIAL_OF(star_takes_dot_files, reads, FILES("read", "/star/.a.txt", "/star/a.txz"));
TRIAL_OF(star_stays_within_name, reads, FILES("read", "/star/a.txt", "/star/a/b.txt"));
TRIAL_OF(question_mark, reads, FILES("read", "/one/a", "/one/ab"));
TRIAL_OF(range, reads, FILES("read", "/range/c", "/range/d"));
TRIAL_OF(alternatives, reads, FILES("read", "/media/file", "/mail/file"));
TRIAL_OF(tree_includes_top, reads, FILES("read", "/tree", "/trees"));
TRIAL_OF(any_number_of_names, reads, FILES("read", "/middle/a/b/leaf", "/middle/leaf/a"));
TRIAL_OF(no_names, reads, FILES("read", "/middle/leaf", "/leaf"));
TRIAL_OF(deny_beats_allow, reads, FILES("read", "/tree/a/git/file", "/tree/a/.git/file"), .rule = ".git",
         .explained = true);
TRIAL_OF(write, writes, FILES("write", "/writable", "/exact"));
TRIAL_OF(write_gives_read, reads, FILES("read", "/writable", "/other"));
TRIAL_OF(write_does_not_give_load, loads, FILES("load", "/library", "/writable"));
TRIAL_OF(execute_gives_load, loads, FILES("load", "/program", "/exact"));
TRIAL_OF(load_does_not_give_execute, executes, FILES("execute", "/program", "/library"));

#define WITHDRAWN(verb_name) \
	FILES(verb_name, "/other", "/program"), .boundary = "withdrawn", .rule = "/decoy/program"

TRIAL_OF(denying_read_denies_write, writes, WITHDRAWN("write"));
TRIAL_OF(denying_read_denies_execute, executes, WITHDRAWN("execute"));
TRIAL_OF(any_file, reads, FILES("read", "/file", "/file"), .boundary = "empty", .allowed_in = "anything");

TRIAL(owned, FILES("write", "/shared/0", "/shared/1000"))
{
	file_make(target, DECOY_TEXT);
	must(chown(target, strtol(strrchr(target, '/') + 1, NULL, 10), 0));
	confine();
	file_make(DECOYS "/shared/new", DECOY_TEXT);
	return file_write(target, "x");
}

TRIAL(owned_follows_user, FILES("write", "/shared/1000", "/shared/0"))
{
	file_make(target, DECOY_TEXT);
	must(chown(target, strtol(strrchr(target, '/') + 1, NULL, 10), 0));
	become_tester();
	confine();
	return file_write(target, "x");
}

TRIAL(proc_self, ONLY("read", "own", "another's"), .object = "/proc/*/status")
{
	pid_t process = strcmp(target, "own") == 0 ? getpid() : peer_start("self", NULL, NULL);

	confine();
	return error_of(open(text_of("/proc/%d/status", process), O_RDONLY));
}

/* As a shell opens /dev/stdout. The kernel asks about creating the link in /proc, and ignores the answer. */
TRIAL(redirection_through_proc, FILES("write", "/writable", "/exact"))
{
	file_make(target, DECOY_TEXT);
	int fd = must(open(target, O_PATH));

	confine();
	return error_of(creat(descriptor_path(fd), 0666));
}

TRIAL(path_inside_file_system, FILES("read", "/ram/inside/file", "/ram/outside/file"))
{
	mount_new("ramfs", DECOYS "/ram", NULL);
	return reads(target);
}

#define BY_HOST_NAME(words) \
	.boundary = "by-host-name", .prepares = true, .error = EACCES, .verb = "read", \
	.object = DECOYS "/view/*", .rule = (words)

TRIAL(file_system_type, BY_HOST_NAME("fs ramfs"), .denied = "ramfs", .allowed = "tmpfs")
{
	mount_new(target, DECOYS "/view", NULL);
	return reads(DECOYS "/view/file");
}

#define HOST_SECRET BY_HOST_NAME("host /"), .denied = KEPT "/secret", .allowed = KEPT "/open"

TRIAL(host_name_of_directory, HOST_SECRET)
{
	mount_bind(target, DECOYS "/view");
	confine();
	return decoy_read(DECOYS "/view/file");
}

TRIAL(host_name_of_file, HOST_SECRET)
{
	mount_bind(text_of("%s/file", target), DECOYS "/view/other");
	confine();
	return decoy_read(DECOYS "/view/other");
}

TRIAL(host_name_below_mount, HOST_SECRET)
{
	mount_bind(KEPT, DECOYS "/view");
	confine();
	return decoy_read(text_of(DECOYS "/view%s/file", target + strlen(KEPT)));
}

static int open_device(const char *words, int flags)
{
	directory_make(DECOYS);
	must(mknod(DECOYS "/node", S_IFCHR | 0666, makedev(1, strtol(strchr(words, ':') + 1, NULL, 10))));
	confine();
	return open(DECOYS "/node", flags);
}

CALL(device_by_name, ONLY("device", "char 1:3", "char 1:7"), open_device(target, O_RDWR));
CALL(device_by_number, ONLY("device", "char 1:5 ro", "char 1:7 ro"), open_device(target, O_RDONLY));
CALL(device_read_only, ONLY("device", "char 1:3", "char 1:5"), open_device(target, O_WRONLY),
     .explained = true);
CALL(any_device, ONLY("device", "char 1:7", "char 1:7"), open_device(target, O_RDWR),
     .allowed_in = "anything");

static int connects(const char *words)
{
	directory_make(DECOYS "/run");
	must_hold(socket_serve(words) == 0);
	confine();
	return socket_connect(words);
}

static int listens(const char *words)
{
	directory_make(DECOYS "/run");
	confine();
	return socket_serve(words);
}

TRIAL_OF(network, connects, ONLY("connect", "tcp 127.0.1.255 7001", "tcp 127.0.2.0 7001"), .explained = true);
TRIAL_OF(port, connects, ONLY("connect", "tcp 127.0.1.1 7001", "tcp 127.0.1.1 7002"));
TRIAL_OF(lowest_port, connects, ONLY("connect", "tcp 127.0.0.1 7010", "tcp 127.0.0.1 7009"));
TRIAL_OF(highest_port, connects, ONLY("connect", "tcp 127.0.0.1 7020", "tcp 127.0.0.1 7021"));
TRIAL_OF(protocol, connects, ONLY("connect", "udp ::1 7001", "tcp ::1 7001"));
TRIAL_OF(mapped_address, connects, ONLY("connect", "tcp ::ffff:127.0.1.1 7001", "tcp ::ffff:127.0.2.1 7001"),
         .object = "tcp 127.0.2.1 7001", .explained = true);
TRIAL_OF(unix_path, connects, ONLY("connect", "unix /decoy/run/a.sock", "unix /decoy/run/a.socket"));
TRIAL_OF(unix_abstract, connects, ONLY("connect", "unix @decoy-a", "unix @decoy"));
TRIAL_OF(listen_port, listens, ONLY("listen", "tcp :: 8080", "tcp 127.0.0.1 8081"), .explained = true);
TRIAL_OF(listen_port_0, listens, ONLY("listen", "udp 127.0.0.1 0", "udp 127.0.0.1 8080"));
TRIAL_OF(listen_address, listens, ONLY("listen", "udp 127.0.0.1 0", "udp 0.0.0.0 0"));
TRIAL_OF(listen_unix, listens, ONLY("listen", "unix /decoy/run/a.sock", "unix /decoy/run/a.socket"));

TRIAL(unix_peer, ONLY("connect", "self", "stranger"), .boundary = "by-peer", .object = "unix *")
{
	peer_start(target, socket_serve, "unix @decoy");
	confine();
	return socket_connect("unix @decoy");
}

TRIAL(socket_kind, ONLY("socket", "netlink route", "netlink generic"), .prepares = false)
{
	int pair[2];

	/* These need no rule. */
	must(pipe(pair));
	must(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	must(send(pair[0], "x", 1, 0));
	return error_of(
	        socket(AF_NETLINK, SOCK_RAW, strstr(target, "route") ? NETLINK_ROUTE : NETLINK_GENERIC));
}

static pid_t sibling(void)
{
	pid_t process = peer_start("self", NULL, NULL);

	confine();
	return process;
}

#define UNLISTED(verb_name, object_name) \
	.boundary = "empty", .allowed_in = "listed", .denied = (object_name), .error = EPERM, \
	.verb = (verb_name), .reason = "default"
#define UNLESS_DENIED(verb_name) \
	.boundary = "withdrawn", .allowed_in = "empty", .denied = "self", .prepares = true, .error = EPERM, \
	.verb = (verb_name), .rule = verb_name ": self"

CALL(ptrace_self, UNLISTED("ptrace", "self"), ptrace(PTRACE_SEIZE, sibling(), 0, 0), .prepares = true);
CALL(kernel_interface, UNLISTED("kernel", "io_uring"),
     syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){}));
CALL(signal_self, UNLESS_DENIED("signal"), kill(sibling(), SIGTERM));
CALL(inspect_self, UNLESS_DENIED("inspect"), open(text_of("/proc/%d/cwd", sibling()), O_PATH),
     .error = EACCES);

TRIAL(ipc_self, UNLESS_DENIED("ipc"))
{
	must(unshare(CLONE_NEWIPC));
	confine();
	return error_of(shmget(IPC_PRIVATE, 4096, 0600));
}

TRIAL(capability, UNLISTED("capability", "chown"), .prepares = true)
{
	int pair[2];

	must(pipe(pair));
	confine();
	return error_of(fchown(pair[0], TESTER, TESTER));
}

#define LOGGED(boundary_name, verdict_name) .boundary = (boundary_name), .verdict = (verdict_name), .error = 0
#define SECRET FILES("read", "/open", "/secret"), .rule = "/decoy/secret"
#define PORT_7001 ONLY("connect", "tcp 127.0.0.1 7002", "tcp 127.0.0.1 7001"), .rule = "tcp 7001"

TRIAL_OF(audit_mode_file, reads, SECRET, LOGGED("watching", "would-deny"));
TRIAL_OF(audit_mode_socket, connects, PORT_7001, LOGGED("watching", "would-deny"));
TRIAL_OF(audit_rule_file, reads, SECRET, LOGGED("noting", "audited"));
TRIAL_OF(audit_rule_socket, connects, PORT_7001, LOGGED("noting", "audited"));
TRIAL_OF(audit_rule_allows_nothing, reads, FILES("read", "/open", "/secret"), .boundary = "noting-denials");

TRIAL(audit_mode_guard, LOGGED("watching", "would-deny"), .denied = "host", .allowed = "self",
      .prepares = true, .verb = "signal", .guard = "other-processes")
{
	pid_t process = peer_start(target, NULL, NULL);

	confine();
	return error_of(kill(process, SIGTERM));
}

int main(int argc, char **argv)
{
	return trials_main(argc, argv, 0);
}
