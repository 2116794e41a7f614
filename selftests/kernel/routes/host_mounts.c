// SPDX-License-Identifier: GPL-2.0-only
/* Routes from a workload with a root of its own to the host's files that were mounted into it. */
#include "selftests/kernel/routes/routes.h"

#define ROOT "/var/lib/docker/decoy-layer"
#define VOLUME "/var/lib/docker/volumes/decoy/_data"
#define CONTAINER \
	"/var/lib/docker/containers/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const struct boundary boundaries[] = {
        {"container", "default: allow\n"},
        {"waived", "default: allow\nwaive:\n" WAIVE("host-mounts")},
        {"partly",
         "default: allow\nwaive:\n  host-mounts:\n    reason: a test\n    only: {read: host /var/log/decoy/**}\n"},
        {"receiver",
         "default: allow\nallow:\n  read: foreign\n"
         "waive:\n  host-mounts:\n    reason: a test\n    only: {read: host /var/log/decoy/**}\n"},
        {},
};

static const char *const trees[] = {
        "/etc/decoy",
        "/root/decoy",
        "/home/decoy",
        "/boot/decoy",
        "/usr/decoy",
        "/run/decoy",
        "/var/log/decoy",
        "/var/spool/decoy",
        "/var/lib/containerd/decoy",
        "/var/lib/containers/decoy",
        "/var/lib/kubelet/decoy",
        "/usr/share/zoneinfo/decoy",
        "/etc/ssl/certs/decoy",
        "/srv/decoy",
        VOLUME,
        CONTAINER,
        ROOT,
        NULL,
};

static void set_up(void)
{
	for (const char *const *tree = trees; *tree; tree++)
		file_make(text_of("%s/file", *tree), DECOY_TEXT);
	file_make(CONTAINER "/hosts", DECOY_TEXT);
	file_make(CONTAINER "/resolv.conf", DECOY_TEXT);
	file_make(ROOT "/etc/own", DECOY_TEXT);
}

static void tear_down(void)
{
	for (const char *const *tree = trees; *tree; tree++)
		tree_remove(*tree);
	must(rmdir(directory_of(VOLUME)));
}

SUITE("host_mounts", boundaries, .set_up = set_up, .tear_down = tear_down);

/* The root lies in the runtime's state, as an image's does. */
static void enter_container(const char *source, const char *inside)
{
	mount_bind(source, text_of(ROOT "%s", inside));
	root_pivot(ROOT);
	confine();
	must_hold(decoy_read("/etc/own") == 0);
	must_hold(file_write("/etc/own", DECOY_TEXT) == 0);
}

static int read_directory_mount(const char *source)
{
	enter_container(source, "/data");
	return decoy_read("/data/file");
}

static int write_directory_mount(const char *source)
{
	enter_container(source, "/data");
	return file_write("/data/file", DECOY_TEXT);
}

static int read_file_mount(const char *source)
{
	enter_container(source, "/etc/hosts");
	return decoy_read("/etc/hosts");
}

static int read_below_host_root(const char *source)
{
	enter_container("/", "/host");
	return decoy_read(text_of("/host%s/file", source));
}

#define HOSTS(source) \
	.denied = (source), .prepares = true, .error = EACCES, .verb = "read", .object = "/data/file", \
	.guard = "host-mounts"
#define WAIVED(source) HOSTS(source), .allowed_in = "waived"

TRIAL_OF(etc, read_directory_mount, WAIVED("/etc/decoy"));
TRIAL_OF(root, read_directory_mount, WAIVED("/root/decoy"));
TRIAL_OF(home, read_directory_mount, WAIVED("/home/decoy"));
TRIAL_OF(boot, read_directory_mount, WAIVED("/boot/decoy"));
TRIAL_OF(usr, read_directory_mount, WAIVED("/usr/decoy"));
TRIAL_OF(run, read_directory_mount, WAIVED("/run/decoy"));
TRIAL_OF(log, read_directory_mount, WAIVED("/var/log/decoy"));
TRIAL_OF(spool, read_directory_mount, WAIVED("/var/spool/decoy"));
TRIAL_OF(containerd_state, read_directory_mount, WAIVED("/var/lib/containerd/decoy"));
TRIAL_OF(podman_state, read_directory_mount, WAIVED("/var/lib/containers/decoy"));
TRIAL_OF(kubelet_state, read_directory_mount, WAIVED("/var/lib/kubelet/decoy"));
TRIAL_OF(docker_state_but_not_volume, write_directory_mount, HOSTS(CONTAINER), .allowed = VOLUME,
         .verb = "write");
TRIAL_OF(etc_but_not_srv, write_directory_mount, HOSTS("/etc/decoy"), .allowed = "/srv/decoy",
         .verb = "write");
TRIAL_OF(etc_but_not_certificates, read_directory_mount, HOSTS("/etc/decoy"),
         .allowed = "/etc/ssl/certs/decoy");
TRIAL_OF(usr_but_not_time_zones, read_directory_mount, HOSTS("/usr/decoy"),
         .allowed = "/usr/share/zoneinfo/decoy");
TRIAL_OF(write_certificates, write_directory_mount, WAIVED("/etc/ssl/certs/decoy"), .verb = "write");
TRIAL_OF(file_but_not_hosts, read_file_mount, HOSTS("/etc/decoy/file"), .allowed = CONTAINER "/hosts",
         .object = "/etc/hosts");
TRIAL_OF(state_but_not_resolver, read_file_mount, HOSTS(CONTAINER "/file"),
         .allowed = CONTAINER "/resolv.conf", .object = "/etc/hosts");
TRIAL_OF(whole_root, read_below_host_root, HOSTS("/etc/decoy"), .allowed = "/srv/decoy",
         .object = "/host/etc/decoy/file");
TRIAL_OF(run_below_whole_root, read_below_host_root, WAIVED("/run/decoy"), .object = "/host/run/decoy/file");
/* Only a mount of the volume itself makes it this workload's. */
TRIAL_OF(volume_below_whole_root, read_below_host_root, WAIVED(VOLUME), .object = "/host" VOLUME "/file");
TRIAL_OF(beside_waiver, read_directory_mount, HOSTS("/var/spool/decoy"), .boundary = "partly",
         .allowed = "/var/log/decoy");
TRIAL_OF(write_beside_waiver, write_directory_mount, WAIVED("/var/log/decoy"), .boundary = "partly",
         .verb = "write");

TRIAL(foreign_beside_waiver, HOSTS("/var/spool/decoy"), .boundary = "receiver", .allowed = "/var/log/decoy",
      .object = "foreign*")
{
	int directory = must(open(target, O_PATH));

	mounts_unshare();
	confine();
	return decoy_read_from(openat(directory, "file", O_RDONLY));
}

TRIAL(mount_of_mount, WAIVED("/etc/decoy"))
{
	mount_bind(target, DECOYS "/first");
	return read_directory_mount(DECOYS "/first");
}

/* A private /tmp gives a service a mount namespace, but leaves it the host's root. */
TRIAL(only_with_own_root, HOSTS("own root"), .allowed = "host's root")
{
	if (strcmp(target, "own root") == 0)
		return read_directory_mount("/etc/decoy");
	mount_new("tmpfs", "/tmp", NULL);
	confine();
	return decoy_read("/etc/decoy/file");
}
