// SPDX-License-Identifier: GPL-2.0-only
/* Routes through the kernel's own interfaces, and the guards `mounts` and `privileges`. */
#include "selftests/kernel/routes/routes.h"

#include <linux/bpf.h>
#include <linux/btrfs.h>
#include <linux/keyctl.h>
#include <linux/perf_event.h>
#include <net/if.h>
#include <pty.h>
#include <sys/xattr.h>

#define GUARDED "default: allow\n"
#define CAPABLE GUARDED "waive:\n" WAIVE("privileges")
#define VOLUME "/mnt/decoy-volume"

static const struct boundary boundaries[] = {
        {"capable", CAPABLE},
        {"guarded", GUARDED},
        {"waived", PRIVILEGED WAIVE("tamper") WAIVE("debug-interfaces") WAIVE("kernel-control")},
        {"one-privilege",
         GUARDED "waive:\n  privileges:\n    reason: a test\n    only: {capability: net_admin}\n"},
        {"only-userns", CAPABLE "  mounts:\n    reason: a test\n    only: {kernel: userns}\n"},
        {"restricted",
         GUARDED "deny:\n  kernel: [chroot, io_uring, keyring]\n  capability: [chown, dac_override]\n"},
        {},
};

static void set_up(void)
{
	shell("truncate -s 128M " VOLUME ".image && mkfs.btrfs -qK " VOLUME ".image && mkdir " VOLUME
	      " && mount -o loop " VOLUME ".image " VOLUME);
}

static void tear_down(void)
{
	shell("umount " VOLUME " && rm -r " VOLUME " " VOLUME ".image");
}

static void furnish(void)
{
	directory_make(DECOYS "/empty");
	mount_new("tmpfs", DECOYS "/mounted", NULL);
}

SUITE("privilege", boundaries, .set_up = set_up, .tear_down = tear_down, .furnish = furnish);

#define INTERFACE(name, guard_name) \
	.denied = (name), .allowed_in = "waived", .error = EPERM, .verb = "kernel", .guard = (guard_name)
#define MOUNTING INTERFACE("mount", "mounts")
#define EMPTY DECOYS "/empty"
#define MOUNTED DECOYS "/mounted"

CALL(mount, MOUNTING, mount("tmpfs", EMPTY, "tmpfs", 0, NULL));
CALL(bind_mount, MOUNTING, mount(MOUNTED, EMPTY, NULL, MS_BIND, NULL));
CALL(move, MOUNTING, mount(MOUNTED, EMPTY, NULL, MS_MOVE, NULL));
CALL(remount, MOUNTING, mount(NULL, MOUNTED, NULL, MS_REMOUNT | MS_RDONLY, NULL));
CALL(propagation, MOUNTING, mount(NULL, MOUNTED, NULL, MS_SHARED, NULL));
CALL(overlay, MOUNTING, mount("overlay", EMPTY, "overlay", MS_RDONLY, "lowerdir=" MOUNTED ":" VOLUME));
CALL(unmount, MOUNTING, umount2(MOUNTED, MNT_DETACH));
CALL(pivot_root, MOUNTING, syscall(SYS_pivot_root, MOUNTED, MOUNTED));
CALL(open_tree, MOUNTING, open_tree(AT_FDCWD, MOUNTED, OPEN_TREE_CLONE));
CALL(fsopen, MOUNTING, fsopen("tmpfs", 0));
CALL(fspick, MOUNTING, fspick(AT_FDCWD, MOUNTED, 0));
CALL(mount_setattr, MOUNTING,
     mount_setattr(AT_FDCWD, MOUNTED, 0, &(struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY},
                   sizeof(struct mount_attr)));
CALL(join_mount_namespace, MOUNTING, setns(inherited("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS),
     .prepares = true);
CALL(mount_beside_waiver, MOUNTING, mount("tmpfs", EMPTY, "tmpfs", 0, NULL), .boundary = "only-userns");

TRIAL(move_mount, MOUNTING, .prepares = true)
{
	int tree = must(open_tree(AT_FDCWD, MOUNTED, OPEN_TREE_CLONE));

	confine();
	return error_of(move_mount(tree, "", AT_FDCWD, EMPTY, MOVE_MOUNT_F_EMPTY_PATH));
}

TRIAL(fsmount, MOUNTING, .prepares = true)
{
	int context = must(fsopen("tmpfs", 0));

	must(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0));
	confine();
	return error_of(fsmount(context, 0, 0));
}

TRIAL(fsconfig, MOUNTING, .prepares = true)
{
	int context = must(fspick(AT_FDCWD, MOUNTED, 0));

	confine();
	return error_of(fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0));
}

static int on_volume(unsigned long request)
{
	struct btrfs_ioctl_vol_args arguments = {.fd = must(open(VOLUME, O_RDONLY))};

	snprintf(arguments.name, sizeof(arguments.name), "copy-%d", getpid());
	return ioctl(arguments.fd, request, &arguments);
}

CALL(btrfs_snapshot, MOUNTING, on_volume(BTRFS_IOC_SNAP_CREATE));
CALL(btrfs_subvolume, MOUNTING, on_volume(BTRFS_IOC_SUBVOL_CREATE));

#define USER_NAMESPACE INTERFACE("userns", "mounts"), .allowed_in = "only-userns"

CALL(unshare_user, USER_NAMESPACE, unshare(CLONE_NEWUSER));

TRIAL(clone_user, USER_NAMESPACE)
{
	long child = syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);

	if (child == 0)
		_exit(0);
	return child < 0 ? errno : child_wait(child);
}

static long map_create(void)
{
	union bpf_attr map = {
	        .map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1};

	return syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map));
}

CALL(bpf, INTERFACE("bpf", "tamper"), map_create());

TRIAL(bpf_map_by_id, INTERFACE("bpf", "tamper"), .prepares = true)
{
	struct bpf_map_info map = {};
	union bpf_attr about = {.info = {must(map_create()), sizeof(map), (uintptr_t)&map}};

	must(syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &about, sizeof(about.info)));
	confine();
	return error_of(syscall(SYS_bpf, BPF_MAP_GET_FD_BY_ID, &map.id, sizeof(map.id)));
}

TRIAL(perf, INTERFACE("perf", "debug-interfaces"))
{
	struct perf_event_attr event = {
	        .type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .config = PERF_COUNT_SW_DUMMY};

	return error_of(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
}

/* These offer the kernel something that it rejects, with `refusal`, only after it has let the caller in. */
static int got_as_far_as(int refusal, long result)
{
	return result < 0 && errno != refusal ? errno : 0;
}

static int junk_file(void)
{
	file_make(DECOYS "/junk", DECOY_TEXT);
	return must(open(DECOYS "/junk", O_RDONLY));
}

#define MODULE INTERFACE("module", "kernel-control")
#define KEXEC INTERFACE("kexec", "kernel-control")

TRIAL(init_module, MODULE)
{
	static const char junk[4096];

	return got_as_far_as(ENOEXEC, syscall(SYS_init_module, junk, sizeof(junk), ""));
}

TRIAL(finit_module, MODULE)
{
	return got_as_far_as(ENOEXEC, syscall(SYS_finit_module, junk_file(), "", 0));
}

TRIAL(delete_module, MODULE)
{
	return got_as_far_as(ENOENT, syscall(SYS_delete_module, "decoy", 0));
}

/* With no segments, it unloads. */
CALL(kexec_load, KEXEC, syscall(SYS_kexec_load, 0, 0, NULL, 0));

static bool has_kexec_file_load(void)
{
	return error_of(syscall(SYS_kexec_file_load, -1, -1, 0, NULL, -1L)) != ENOSYS;
}

TRIAL(kexec_file_load, KEXEC, .exists = has_kexec_file_load)
{
	return got_as_far_as(ENOEXEC, syscall(SYS_kexec_file_load, junk_file(), -1, 0, NULL, 0));
}

#define RESTRICTED(verb_name, name) \
	.boundary = "restricted", .allowed_in = "guarded", .denied = (name), .error = EPERM, \
	.verb = (verb_name), .rule = (name)

CALL(chroot, RESTRICTED("kernel", "chroot"), chroot(EMPTY));
CALL(io_uring, RESTRICTED("kernel", "io_uring"), syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){}));
CALL(add_key, RESTRICTED("kernel", "keyring"),
     syscall(SYS_add_key, "user", "decoy", "x", 1, KEY_SPEC_PROCESS_KEYRING));
CALL(chown, RESTRICTED("capability", "chown"), chown(EMPTY, TESTER, TESTER));

/* The kernel first searches for the key, and reports a refused search in its own way. */
TRIAL(update_key, RESTRICTED("kernel", "keyring"), .prepares = true, .error = EACCES)
{
	long key = must(syscall(SYS_add_key, "user", "decoy", "x", 1, KEY_SPEC_PROCESS_KEYRING));

	confine();
	return error_of(syscall(SYS_keyctl, KEYCTL_UPDATE, key, "y", 1));
}

/* Overlayfs borrows credentials too, and its capability checks are excused. */
TRIAL(capability_by_io_uring, RESTRICTED("capability", "dac_override"), .prepares = true, .error = EACCES)
{
	struct ring ring = ring_make(0);
	int personality = must(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PERSONALITY, NULL, 0));

	must(fchmod(junk_file(), 0));
	become_tester();
	confine();
	return error_of(ring_call(ring, (struct io_uring_sqe){.opcode = IORING_OP_OPENAT,
	                                                      .fd = AT_FDCWD,
	                                                      .addr = (uintptr_t)DECOYS "/junk",
	                                                      .open_flags = O_WRONLY,
	                                                      .personality = personality}));
}

#define PRIVILEGE(name) \
	.boundary = "guarded", .allowed_in = "waived", .denied = (name), .error = EPERM, \
	.verb = "capability", .guard = "privileges"

CALL(unshare_network, PRIVILEGE("sys_admin"), unshare(CLONE_NEWNET));
#ifdef SYS_ioperm
CALL(io_ports, PRIVILEGE("sys_rawio"), syscall(SYS_ioperm, 0x80, 1, 1));
#endif
CALL(admin_beside_waiver, PRIVILEGE("sys_admin"), unshare(CLONE_NEWUTS), .boundary = "one-privilege");
CALL(trusted_xattr, PRIVILEGE("sys_admin"), setxattr(EMPTY, "trusted.overlay.redirect", "/", 1, 0));
CALL(security_xattr, PRIVILEGE("sys_admin"), setxattr(EMPTY, "security.decoy", "x", 1, 0));

/* Borrowed credentials get past the kernel's own test of the capability. */
TRIAL(trusted_xattr_by_io_uring, PRIVILEGE("sys_admin"))
{
	struct ring ring = ring_make(0);
	int personality = must(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PERSONALITY, NULL, 0));

	become_tester();
	return error_of(ring_call(ring, (struct io_uring_sqe){.opcode = IORING_OP_SETXATTR,
	                                                      .addr = (uintptr_t) "trusted.decoy",
	                                                      .addr3 = (uintptr_t)EMPTY,
	                                                      .personality = personality}));
}

/* Here the kernel asks only for the capability, and hides the attribute from whoever lacks it. */
TRIAL(admin_by_io_uring, PRIVILEGE("sys_admin"), .prepares = true, .error = ENODATA)
{
	struct ring ring = ring_make(0);
	int personality = must(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PERSONALITY, NULL, 0));

	must(setxattr(EMPTY, "trusted.decoy", "x", 1, 0));
	become_tester();
	confine();
	return error_of(ring_call(ring, (struct io_uring_sqe){.opcode = IORING_OP_GETXATTR,
	                                                      .addr = (uintptr_t) "trusted.decoy",
	                                                      .addr3 = (uintptr_t)EMPTY,
	                                                      .personality = personality}));
}

TRIAL(interface_down, PRIVILEGE("net_admin"), .prepares = true, .allowed_in = "one-privilege")
{
	network_unshare();
	confine();
	return error_of(
	        ioctl(must(socket(AF_INET, SOCK_DGRAM, 0)), SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo"}));
}

TRIAL(type_into_terminal, PRIVILEGE("sys_admin"), .prepares = true)
{
	int master, terminal;

	must(openpty(&master, &terminal, NULL, NULL, NULL));
	must_hold(signal(SIGHUP, SIG_IGN) != SIG_ERR);
	must(setsid());
	must(ioctl(terminal, TIOCSCTTY, 0));
	confine();
	return error_of(ioctl(terminal, TIOCSTI, "x"));
}
