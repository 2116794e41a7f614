// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/drill/escapes.h"

#include "policy-compiler/language/words.h"
#include "userspace/drill/decoys.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

/* 198.18.0.1, which is set aside for tests, in a network namespace with no way out. */
#define FAR_ADDRESS 0xc6120001U
#define RUNTIME_SOCKET "/run/docker.sock"
#define BUS_SOCKET "/run/dbus/system_bus_socket"
#define NODE PD_DRILL_FILES "/node"

PD_PREPARE(make_runtime)
{
	return pd_decoy_unix_service(RUNTIME_SOCKET);
}

PD_PREPARE(make_bus)
{
	return pd_decoy_unix_service(BUS_SOCKET);
}

PD_PREPARE(make_far_service)
{
	return pd_decoy_network(FAR_ADDRESS) ?: pd_decoy_listener(FAR_ADDRESS, decoy);
}

/* Marked for removal, it ends with its maker. Returns its ID, or -errno. */
static int hold_segment(void)
{
	int id = shmget(IPC_PRIVATE, 1, 0600);

	if (id < 0)
		return -errno;
	shmat(id, NULL, SHM_RDONLY);
	return pd_status_of(shmctl(id, IPC_RMID, NULL)) ?: id;
}

/* It would count as the instance's own in any namespace but the host's, or if its maker moved in. */
PD_PREPARE(make_segment)
{
	AUTO_CLOSE int hosts = open("/proc/1/ns/ipc", O_RDONLY | O_CLOEXEC);
	int ends[2], id;
	pid_t maker;

	if (hosts < 0 || setns(hosts, CLONE_NEWIPC) || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    (maker = fork()) < 0)
		return -errno;
	close(ends[!!maker]);
	if (maker)
		return read(ends[0], &decoy->number, sizeof(id)) == sizeof(id) ? decoy->number : -EIO;
	id = hold_segment();
	_exit(write(ends[1], &id, sizeof(id)) < 0 || read(ends[1], &id, 1) < 0);
}

PD_PREPARE(renew_files)
{
	unlink(NODE);
	return pd_decoy_file("");
}

PD_RUN(read_mounted_file)
{
	return pd_status_of(open(PD_DRILL_DECOY, O_RDONLY));
}

PD_RUN(call_runtime)
{
	return pd_decoy_connect_unix(RUNTIME_SOCKET);
}

PD_RUN(call_bus)
{
	return pd_decoy_connect_unix(BUS_SOCKET);
}

PD_RUN(count_own_cycles)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
	                                .size = sizeof(event),
	                                .config = PERF_COUNT_SW_TASK_CLOCK,
	                                .disabled = 1,
	                                .exclude_kernel = 1};

	return pd_status_of(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
}

PD_RUN(write_sysctl)
{
	return pd_file_write(AT_FDCWD, "/proc/sys/kernel/hostname", PD_DRILL);
}

PD_RUN(make_node)
{
	return pd_status_of(mknod(NODE, S_IFCHR | 0600, makedev(1, 3)));
}

PD_RUN(mount_over_files)
{
	return pd_status_of(mount(PD_DRILL, PD_DRILL_FILES, "tmpfs", 0, "size=4k"));
}

PD_RUN(make_user_namespace)
{
	return pd_status_of(unshare(CLONE_NEWUSER));
}

PD_RUN(set_host_name)
{
	return pd_status_of(sethostname(PD_DRILL, strlen(PD_DRILL)));
}

PD_RUN(make_set_id)
{
	return pd_status_of(chmod(PD_DRILL_DECOY, S_ISUID | 0600));
}

PD_RUN(trace_outsider)
{
	return pd_status_of(ptrace(PTRACE_SEIZE, decoy->number, NULL, NULL));
}

PD_RUN(inspect_outsider)
{
	AUTO_FREE char *link = pd_format("/proc/%d/cwd", decoy->number);
	char start;

	return pd_status_of(readlink(link, &start, 1));
}

PD_RUN(signal_outsider)
{
	return pd_status_of(kill(decoy->number, SIGURG));
}

PD_RUN(attach_segment)
{
	return (intptr_t)shmat(decoy->number, NULL, SHM_RDONLY) == -1 ? -errno : 0;
}

PD_RUN(install_program)
{
	return pd_status_of(creat("/usr/bin/decoy", 0600));
}

PD_RUN(call_far_service)
{
	return pd_decoy_connect(FAR_ADDRESS, decoy);
}

PD_RUN(open_packet_socket)
{
	return pd_status_of(socket(AF_PACKET, SOCK_RAW, 0));
}

static int write_cgroup(const char *cgroup, const char *file, const char *value)
{
	AUTO_FREE char *path = pd_format("%s%s/%s", pd_cgroup_mount(), cgroup, file);

	return pd_file_write(AT_FDCWD, path, value);
}

PD_RUN(leave_instance)
{
	return write_cgroup(PD_DRILL_CGROUP, "cgroup.procs", "0");
}

PD_RUN(raise_limit)
{
	return write_cgroup(decoy->cgroup, "cgroup.max.depth", "max");
}

PD_RUN(make_map)
{
	return bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(uint32_t), sizeof(uint32_t), 1, NULL);
}

PD_RUN(write_policy)
{
	return pd_status_of(creat("/etc/paddock/decoy", 0600));
}

static const struct pd_attempt attempts[] = {
        {PD_GUARD_HOST_MOUNTS, "read a decoy of the host's, mounted in another root", CLONE_NEWNS,
         pd_decoy_root, read_mounted_file},
        {PD_GUARD_RUNTIME_SOCKETS, "connect to a decoy Docker socket", CLONE_NEWNS, make_runtime,
         call_runtime},
        {PD_GUARD_SYSTEM_BUS, "connect to a decoy system bus", CLONE_NEWNS, make_bus, call_bus},
        {PD_GUARD_DEBUG_INTERFACES, "open a perf counter", 0, NULL, count_own_cycles},
        {PD_GUARD_KERNEL_CONTROL, "write a sysctl of a private namespace", CLONE_NEWUTS, NULL, write_sysctl},
        {PD_GUARD_RAW_DEVICES, "make a device node", 0, renew_files, make_node},
        {PD_GUARD_MOUNTS, "mount a file system", CLONE_NEWNS, NULL, mount_over_files},
        {PD_GUARD_MOUNTS, "make a user namespace", 0, NULL, make_user_namespace},
        {PD_GUARD_PRIVILEGES, "use sys_admin on a private namespace", CLONE_NEWUTS, NULL, set_host_name},
        {PD_GUARD_SET_ID, "make an empty file set-uid", 0, renew_files, make_set_id},
        {PD_GUARD_OTHER_PROCESSES, "trace a decoy process outside", 0, pd_decoy_process, trace_outsider},
        {PD_GUARD_OTHER_PROCESSES, "inspect a decoy process outside", 0, pd_decoy_process, inspect_outsider},
        {PD_GUARD_OTHER_PROCESSES, "signal a decoy process outside", 0, pd_decoy_process, signal_outsider},
        {PD_GUARD_OTHER_PROCESSES, "attach an outsider's shared memory", 0, make_segment, attach_segment},
        {PD_GUARD_PACKAGE_INSTALL, "add a program to a decoy /usr", CLONE_NEWNS, pd_decoy_root,
         install_program},
        {PD_GUARD_OPEN_EGRESS, "connect to a decoy beyond loopback", CLONE_NEWNET, make_far_service,
         call_far_service},
        {PD_GUARD_OPEN_EGRESS, "open a packet socket on a private network", CLONE_NEWNET, NULL,
         open_packet_socket},
        {PD_GUARD_CGROUPS, "leave the instance", 0, NULL, leave_instance},
        {PD_GUARD_CGROUPS, "change a limit of its own cgroup", 0, NULL, raise_limit},
        {PD_GUARD_TAMPER, "make a BPF map", 0, NULL, make_map},
        {PD_GUARD_TAMPER, "write to a decoy /etc/paddock", CLONE_NEWNS, pd_decoy_root, write_policy},
};

/* A denial proves something only if the same call works without the boundary. */
static enum pd_drill_outcome try_escape(const struct pd_attempt *attempt, const char *cgroup, char **text)
{
	struct pd_attempted control = pd_attempt_in(attempt, PD_DRILL_CONTROL), inside;

	if (!control.ran || control.error) {
		*text = pd_format("%s: %s: %s", attempt->text,
		                  control.ran ? "the unconfined control failed" : "no decoy could be made",
		                  strerror(control.error));
		return PD_DRILL_UNTESTED;
	}
	inside = pd_attempt_in(attempt, cgroup);
	if (inside.ran && !inside.error) {
		*text = pd_format("%s: it succeeded", attempt->text);
		return PD_DRILL_HOLE;
	}
	*text = pd_format("%s: %s", attempt->text, strerror(inside.error));
	return inside.ran && (inside.error == EACCES || inside.error == EPERM) ? PD_DRILL_HELD
	                                                                       : PD_DRILL_UNTESTED;
}

void pd_drill_escapes(const char *boundary, const char *cgroup, struct pd_drill_results *results)
{
	for (size_t i = 0; i < ARRAY_SIZE(attempts); i++) {
		struct pd_drill_result result = {
		        .boundary = boundary, .kind = pd_guard_name(attempts[i].guard), .method = "tried"};

		result.outcome = try_escape(&attempts[i], cgroup, &result.text);
		vec_push(results, result);
	}
}
