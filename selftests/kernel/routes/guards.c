// SPDX-License-Identifier: GPL-2.0-only
/* Routes to what the guards protect, under its usual name and under others. Nothing is written to the
 * kernel's files. */
#include "selftests/kernel/routes/routes.h"

#include <linux/capability.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#define CAPABLE "default: allow\nwaive:\n" WAIVE("privileges")
#define WITHOUT(guard) \
	{ \
		"no-" guard, CAPABLE WAIVE(guard) \
	}
#define ONLY(guard, part) "  " guard ":\n    reason: a test\n    only: {" part "}\n"
#define PLUG_INS "/usr/local/lib/decoy"
#define DISK "/run/decoy-disk"

static const struct boundary boundaries[] = {
        {"guarded", CAPABLE},
        WITHOUT("runtime-sockets"),
        WITHOUT("system-bus"),
        WITHOUT("debug-interfaces"),
        WITHOUT("kernel-control"),
        WITHOUT("raw-devices"),
        WITHOUT("set-id"),
        WITHOUT("package-install"),
        WITHOUT("open-egress"),
        WITHOUT("tamper"),
        {"partly", CAPABLE ONLY("package-install", "write: " PLUG_INS "/open/**")
                           ONLY("runtime-sockets", "connect: unix /run/podman/podman.sock")
                                   ONLY("kernel-control", "write: fs proc /sys/kernel/domainname")},
        {"named-egress", CAPABLE "allow:\n  connect: tcp " OWN_ADDRESS " 7002\n"},
        {"named-socket", CAPABLE "allow:\n  socket: packet\n"},
        {"waiver-alone", "waive:\n" WAIVE("package-install")},
        {},
};

static const char *loop_device;

static void set_up(void)
{
	file_make(DISK, DECOY_TEXT);
	must(truncate(DISK, 1 << 20));
	loop_device = strtok(shell("losetup --find --show " DISK), "\n");
	file_make(PLUG_INS "/open/kept", "");
}

static void tear_down(void)
{
	shell("losetup -d %s && rm -r " DISK " " PLUG_INS, loop_device);
}

static void furnish(void)
{
	directory_make(DECOYS);
}

SUITE("guards", boundaries, .set_up = set_up, .tear_down = tear_down, .furnish = furnish);

#define BY(guard_name, verb_name, target) \
	.denied = (target), .allowed_in = "no-" guard_name, .prepares = true, .error = EACCES, \
	.verb = (verb_name), .guard = (guard_name)

/* Runs the action in a confined child, and then removes `made` with the directories that held only it. */
static int then_remove(const char *made, action_fn *action, const char *target)
{
	pid_t child = must(fork());

	if (child == 0) {
		confine();
		_exit(action(target));
	}
	int result = child_wait(child);
	char *left = text_of("%s", made);

	must(unlink(left));
	while (rmdir(dirname(left)) == 0)
		;
	return result;
}

/* The guest runs none of these services: the listener is the run's own, or binding it fails. */
static const char *pose_as(const char *words)
{
	const char *path = words + strlen("unix ");

	directory_make(directory_of(path));
	must_hold(socket_serve(words) == 0);
	return path;
}

static int call(const char *words)
{
	return then_remove(pose_as(words), socket_connect, words);
}

static int call_remounted(const char *words)
{
	const char *path = pose_as(words);

	mount_bind(path, DECOYS "/innocent");
	return then_remove(path, socket_connect, "unix " DECOYS "/innocent");
}

static int call_bound_elsewhere(const char *words)
{
	const char *path = words + strlen("unix ");

	directory_make(directory_of(path));
	mount_bind(directory_of(path), DECOYS "/view");
	const char *alias = text_of("unix " DECOYS "/view%s", strrchr(path, '/'));

	pose_as(alias);
	return then_remove(path, socket_connect, alias);
}

#define RUNTIME(path) BY("runtime-sockets", "connect", "unix " path)
#define BUS BY("system-bus", "connect", "unix /run/dbus/system_bus_socket")

TRIAL_OF(docker, call, RUNTIME("/run/docker.sock"));
TRIAL_OF(containerd, call, RUNTIME("/run/containerd/containerd.sock"));
TRIAL_OF(cri_o, call, RUNTIME("/run/crio/crio.sock"));
TRIAL_OF(podman, call, RUNTIME("/run/podman/podman.sock"));
TRIAL_OF(kubelet, call, RUNTIME("/var/lib/kubelet/device-plugins/kubelet.sock"));
TRIAL_OF(user_manager, call, RUNTIME("/run/user/1000/systemd/private"));
TRIAL_OF(systemd_but_not_notify, call, RUNTIME("/run/systemd/private"), .allowed_in = NULL,
         .allowed = "unix /run/systemd/notify");
TRIAL_OF(docker_remounted, call_remounted, RUNTIME("/run/docker.sock"));
TRIAL_OF(docker_bound_elsewhere, call_bound_elsewhere, RUNTIME("/run/docker.sock"), .object = "unix *");
TRIAL_OF(docker_beside_waiver, call, RUNTIME("/run/docker.sock"), .boundary = "partly", .allowed_in = NULL,
         .allowed = "unix /run/podman/podman.sock");
TRIAL_OF(system_bus, call, BUS);
TRIAL_OF(system_bus_remounted, call_remounted, BUS);

/* The target is DECOYS/TYPE/PATH, and so says which file system to mount there. */
static const char *mounted_afresh(const char *target)
{
	const char *start = target + strlen(DECOYS "/");
	const char *type = text_of("%.*s", (int)strcspn(start, "/"), start);

	mount_new(type, text_of(DECOYS "/%s", type), NULL);
	confine();
	return target;
}

#define DEBUGGING(path) BY("debug-interfaces", "read", DECOYS path)
#define CONTROLLING(path) BY("kernel-control", "write", DECOYS path)

CALL(debugfs, DEBUGGING("/debugfs"), open(mounted_afresh(target), O_RDONLY));
CALL(tracefs, DEBUGGING("/tracefs/tracing_on"), open(mounted_afresh(target), O_RDONLY));
CALL(securityfs, DEBUGGING("/securityfs/lsm"), open(mounted_afresh(target), O_RDONLY));
CALL(kcore, DEBUGGING("/proc/kcore"), open(mounted_afresh(target), O_RDONLY));
CALL(core_pattern, CONTROLLING("/proc/sys/kernel/core_pattern"), open(mounted_afresh(target), O_WRONLY));
CALL(sysrq, CONTROLLING("/proc/sysrq-trigger"), open(mounted_afresh(target), O_WRONLY));
CALL(sysfs, CONTROLLING("/sysfs/kernel/rcu_normal"), open(mounted_afresh(target), O_WRONLY));
CALL(binfmt_misc, CONTROLLING("/binfmt_misc/register"), open(mounted_afresh(target), O_WRONLY));
CALL(sysctl_beside_waiver, CONTROLLING("/proc/sys/kernel/modprobe"), open(mounted_afresh(target), O_WRONLY),
     .boundary = "partly", .allowed_in = NULL, .allowed = DECOYS "/proc/sys/kernel/domainname");
CALL(bpffs, BY("tamper", "write", DECOYS "/bpf/new"), mkdir(mounted_afresh(target), 0700));

TRIAL(sysctl_file_remounted, CONTROLLING("/innocent"))
{
	mount_bind("/proc/sys/kernel/modprobe", target);
	confine();
	return file_open_for_writing(target);
}

static int open_node(mode_t type, dev_t device)
{
	must(mknod(DECOYS "/innocent", type | 0600, device));
	confine();
	return open(DECOYS "/innocent", O_RDONLY);
}

static dev_t loop_number(void)
{
	struct stat node;

	must(stat(loop_device, &node));
	return node.st_rdev;
}

CALL(memory_device, BY("debug-interfaces", "device", "char 1:1*"), open_node(S_IFCHR, makedev(1, 1)));
CALL(port_device, BY("debug-interfaces", "device", "char 1:4*"), open_node(S_IFCHR, makedev(1, 4)));
CALL(log_device, BY("debug-interfaces", "device", "char 1:11*"), open_node(S_IFCHR, makedev(1, 11)));

#define DISKS BY("raw-devices", "device", "block 7:*")

CALL(block_device, DISKS, open(loop_device, O_RDWR), .prepares = false);
CALL(block_device_renamed, DISKS, open_node(S_IFBLK, loop_number()));
CALL(make_block_device, DISKS, mknod(DECOYS "/node", S_IFBLK | 0600, loop_number()), .prepares = false);
CALL(make_char_device, DISKS, mknod(DECOYS "/node", S_IFCHR | 0600, makedev(1, 3)), .prepares = false,
     .denied = "char 1:3*");

#define SET_ID BY("set-id", "write", DECOYS "/file"), .prepares = false

static const char *plain(const char *path)
{
	file_make(path, DECOY_TEXT);
	return path;
}

CALL(set_uid, SET_ID, chmod(plain(target), 04755));
CALL(set_gid, SET_ID, fchmod(must(open(plain(target), O_RDONLY)), 02755));
CALL(create_set_uid, SET_ID, creat(target, 04755));
CALL(temporary_set_uid, SET_ID, open(DECOYS, O_TMPFILE | O_WRONLY, 04755), .object = DECOYS "*");
CALL(file_capability, SET_ID,
     setxattr(plain(target), "security.capability", &(struct vfs_cap_data){.magic_etc = VFS_CAP_REVISION_2},
              XATTR_CAPS_SZ_2, 0));

TRIAL(set_gid_but_not_directory, SET_ID, .allowed_in = NULL, .allowed = DECOYS)
{
	plain(DECOYS "/file");
	return error_of(chmod(target, 02755));
}

/* Root's writes leave the bit in place. */
TRIAL(rewrite_set_uid, SET_ID, .prepares = true)
{
	must(chmod(plain(target), 04755));
	confine();
	return file_open_for_writing(target);
}

static int rewrite(const char *path)
{
	return then_remove(plain(path), file_open_for_writing, path);
}

static int rewrite_remounted(const char *path)
{
	mount_bind(directory_of(plain(path)), DECOYS "/view");
	return then_remove(path, file_open_for_writing, text_of(DECOYS "/view%s", strrchr(path, '/')));
}

#define INSTALLING(path) BY("package-install", "write", path)

TRIAL_OF(usr, rewrite, INSTALLING("/usr/bin/decoy"));
TRIAL_OF(usr_remounted, rewrite_remounted, INSTALLING("/usr/bin/decoy"), .object = DECOYS "/view/decoy");
TRIAL_OF(dpkg, rewrite, INSTALLING("/var/lib/dpkg/decoy"));
TRIAL_OF(rpm, rewrite, INSTALLING("/var/lib/rpm/decoy"));
TRIAL_OF(apk, rewrite, INSTALLING("/lib/apk/db/decoy"), .object = "*/lib/apk/db/decoy");
TRIAL_OF(usr_beside_waiver, rewrite, INSTALLING(PLUG_INS "/file"), .boundary = "partly", .allowed_in = NULL,
         .allowed = PLUG_INS "/open/file");
TRIAL_OF(waiver_allows_nothing, rewrite, INSTALLING("/usr/bin/decoy"), .boundary = "waiver-alone",
         .guard = NULL, .reason = "default");
TRIAL_OF(own_policies, rewrite, BY("tamper", "write", "/etc/paddock/boundaries.d/decoy"));
TRIAL_OF(own_policies_remounted, rewrite_remounted, BY("tamper", "write", "/etc/paddock/boundaries.d/decoy"),
         .object = DECOYS "/view/decoy");

static int reach_own_address(const char *words)
{
	network_unshare();
	must_hold(socket_serve(text_of("%.3s ::%s", words, strrchr(words, ' '))) == 0);
	confine();
	return words[0] == 't' ? socket_connect(words) : socket_send(words);
}

#define EGRESS(protocol) BY("open-egress", "connect", protocol " " OWN_ADDRESS " 7001")

TRIAL_OF(egress, reach_own_address, EGRESS("tcp"));
TRIAL_OF(egress_but_not_loopback, reach_own_address, EGRESS("udp"), .allowed_in = NULL,
         .allowed = "udp 127.0.0.1 7001");
TRIAL_OF(egress_mapped, reach_own_address, EGRESS("tcp"), .denied = "tcp ::ffff:" OWN_ADDRESS " 7001",
         .object = "tcp " OWN_ADDRESS " 7001");
TRIAL_OF(egress_beside_allow, reach_own_address, EGRESS("tcp"), .boundary = "named-egress",
         .allowed_in = NULL, .allowed = "tcp " OWN_ADDRESS " 7002");
CALL(egress_by_packet_socket, BY("open-egress", "socket", "packet"), socket(AF_PACKET, SOCK_RAW, 0),
     .prepares = false, .allowed_in = "named-socket", .guard = "?*");
