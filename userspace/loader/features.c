// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/features.h"

#include <string.h>

/* Functions are named only if they are exported or called by address, so that no build can have inlined them.
 */
static const struct {
	const char *sign, *text;
} features[] = {
        /* The only one whose absence would not fail the load: a program that was running already is skipped.
         */
        {"__bpf_prog_enter_recur",
         "the fix of Linux 6.1.54 that keeps a busy hook from letting a call through"},
        {"register_ftrace_direct", "direct calls from ftrace (CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS)"},
        {"bpf_func_id.BPF_FUNC_loop", "the helper bpf_loop"},
        {"bpf_func_id.BPF_FUNC_strncmp", "the helper bpf_strncmp"},
        {"bpf_func_id.BPF_FUNC_kallsyms_lookup_name", "the helper bpf_kallsyms_lookup_name"},
        {"bpf_prog_type.BPF_PROG_TYPE_SYSCALL", "programs that the loader can run"},
        {"task_struct.bpf_storage", "task storage for BPF"},
        {"cgroup.ancestors", "a cgroup's list of its ancestors"},
        {"cgroup_bpf.effective", "packet programs on cgroups (CONFIG_CGROUP_BPF)"},
        {"sock_cgroup_data.cgroup", "a socket's cgroup (CONFIG_SOCK_CGROUP_DATA)"},
        {"sock_common.skc_v6_rcv_saddr", "IPv6 (CONFIG_IPV6)"},
        {"unix_sock.path", "built-in unix sockets (CONFIG_UNIX=y)"},
        {"shmid_kernel.shm_creator", "System V IPC (CONFIG_SYSVIPC)"},
#ifdef __aarch64__
        /*
         * The programs may load from near NULL, and expect 0. Without this the load is handled as a task's
         * page fault, and waits for a lock that the task may hold. x86-64's JIT always skipped such loads.
         */
        {"bpf_arch_uaddress_limit", "the fix of Linux 6.9 that keeps programs' loads from user addresses"},
#endif
};

/* The type of the member, which may lie in an anonymous one; for a constant, its enum. Else 0. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the kernel nests its structures */
static int find_member(const struct btf *kernel, int id, const char *name)
{
	const struct btf_type *type = btf__type_by_id(kernel, btf__resolve_type(kernel, id));
	int found = 0;

	for (int i = 0; type && btf_is_enum(type) && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(kernel, btf_enum(type)[i].name_off), name))
			return id;
	}
	for (int i = 0; !found && type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (!member->name_off)
			found = find_member(kernel, (int)member->type, name);
		else if (!strcmp(btf__name_by_offset(kernel, member->name_off), name))
			found = (int)member->type;
	}
	return found;
}

bool pd_kernel_has(const struct btf *kernel, const char *name)
{
	AUTO_FREE char *copy = pd_strdup(name);
	char *rest = copy;
	const char *first = strsep(&rest, ".");
	int id = btf__find_by_name_kind(kernel, first, rest ? BTF_KIND_STRUCT : BTF_KIND_FUNC);

	if (id < 0 && rest)
		id = btf__find_by_name_kind(kernel, first, BTF_KIND_ENUM);
	while (id > 0 && rest)
		id = find_member(kernel, id, strsep(&rest, "."));
	return id > 0;
}

bool pd_kernel_loads_directly(const struct btf *kernel)
{
	return pd_kernel_has(kernel, "bpf_rdonly_cast");
}

int pd_kernel_arguments(const struct btf *kernel, const char *function)
{
	int id = btf__find_by_name_kind(kernel, function, BTF_KIND_FUNC);

	return id < 0 ? -1 : btf_vlen(btf__type_by_id(kernel, btf__type_by_id(kernel, id)->type));
}

void pd_features_missing(const struct btf *kernel, struct pd_strings *missing)
{
	int rename_arguments = pd_kernel_arguments(kernel, "bpf_lsm_path_rename");

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (!pd_kernel_has(kernel, features[i].sign))
			vec_push(missing, pd_strdup(features[i].text));
	}
	if (rename_arguments >= 0 && rename_arguments < 5)
		vec_push(missing, pd_strdup("the flags argument of the hook path_rename"));
}
