// SPDX-License-Identifier: GPL-2.0-only
/* Calls for `capability` and `kernel`, and for the rules about cgroups, which the log shows as `write`. */
#include "userspace/doctor/calls.h"

#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <bpf/bpf.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

PD_RUN(set_host_name)
{
	return pd_status_of(sethostname(PD_DRILL, strlen(PD_DRILL)));
}

PD_RUN(mount_here)
{
	return pd_status_of(syscall(SYS_mount, PD_DRILL, ".", "tmpfs", 0, "size=4k"));
}

PD_RUN(change_root)
{
	return pd_status_of(chroot("."));
}

PD_RUN(make_user_namespace)
{
	return pd_status_of(unshare(CLONE_NEWUSER));
}

PD_RUN(make_map)
{
	return pd_status_of(
	        bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(uint32_t), sizeof(uint32_t), 1, NULL));
}

PD_RUN(open_counter)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
	                                .size = sizeof(event),
	                                .config = PERF_COUNT_SW_DUMMY,
	                                .disabled = 1};

	return pd_status_of(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
}

PD_RUN(make_ring)
{
	return pd_status_of(syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}));
}

PD_RUN(make_keyring)
{
	return pd_status_of(syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL));
}

PD_PREPARE(hold_keyring)
{
	return make_keyring(decoy);
}

PD_RUN(describe_keyring)
{
	return pd_status_of(syscall(SYS_keyctl, KEYCTL_DESCRIBE, KEY_SPEC_SESSION_KEYRING, NULL, 0));
}

PD_PREPARE(hold_own_cgroup)
{
	return pd_call_keep(decoy, pd_cgroup_open(decoy->cgroup));
}

/* Opened by an outsider, so that only the move itself is judged. No boundary allows one that leaves. */
PD_PREPARE(hold_destination)
{
	AUTO_CLOSE int cgroup = pd_cgroup_open(pd_call_is_denied(decoy) ? PD_DRILL_CONTROL : decoy->cgroup);

	return pd_call_keep(decoy, openat(cgroup, "cgroup.procs", O_WRONLY));
}

PD_RUN(move)
{
	return pd_status_of(write(decoy->number, "0", 1));
}

PD_RUN(clone_into_cgroup)
{
	struct clone_args arguments = {.flags = CLONE_INTO_CGROUP, .cgroup = decoy->number};
	pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (!child)
		_exit(0);
	return pd_call_await(child);
}

/* The exception does not count for a cgroup that a confined task made. */
PD_RUN(read_from_excepted_cgroup)
{
	mkdirat(decoy->number, "guarded", 0700);
	mkdirat(decoy->number, PD_EXCEPTED_NAME, 0700);
	if (pd_file_write(decoy->number, PD_EXCEPTED_NAME "/cgroup.procs", "0"))
		return -EIO;
	return pd_status_of(open(PD_CALL_FILE, O_RDONLY));
}

const struct pd_doctor_call pd_kernel_calls[] = {
        {PD_CAPABILITY, "pd_capable", "use sys_admin", .run = set_host_name},
        {PD_KERNEL, "pd_sb_mount", "mount a file system", .run = mount_here},
        {PD_KERNEL, "pd_path_chroot", "change the root directory", .run = change_root},
        {PD_KERNEL, "pd_userns_create", "make a user namespace", .run = make_user_namespace},
        {PD_KERNEL, "pd_bpf", "make a BPF map", .run = make_map},
        {PD_KERNEL, "pd_perf_event_open", "open a perf counter", .run = open_counter},
        {PD_KERNEL, "pd_anonymous_inode", "set up io_uring", .run = make_ring},
        {PD_KERNEL, "pd_key_alloc", "make a keyring", .run = make_keyring},
        {PD_KERNEL, "pd_key_permission", "use a keyring", .prepare = hold_keyring, .run = describe_keyring},
        {PD_WRITE, "optional_cgroup_moves", "move between cgroups", .prepare = hold_destination, .run = move},
        {PD_WRITE, "pd_task_alloc", "clone into a cgroup", .prepare = hold_own_cgroup,
         .run = clone_into_cgroup, .denied_in = PD_GUARDED, .denial = ENOSYS},
        {PD_READ, "pd_kernfs_init", "open a file from a self-made, excepted cgroup",
         .prepare = hold_own_cgroup, .run = read_from_excepted_cgroup, .denied_in = PD_DENYING("kernel")},
        {0},
};
