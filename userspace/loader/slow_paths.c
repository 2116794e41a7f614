// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/slow_paths.h"

#include "bpf-lsm/abi/state.h"
#include "userspace/loader/features.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/programs.h"
#include "userspace/output/output.h"

#include <glob.h>
#include <string.h>

#define CACHE_IS_OFF "the mount cache is off, so file checks cost several times more: "

static void note_hidden_locks(struct pd_strings *notes)
{
	AUTO_FREE char *restriction = pd_file_first_line("/proc/sys/kernel/kptr_restrict");
	struct pd_control control;

	if (pd_map_get("control", &(uint32_t){0}, &control) || (control.rename_lock && control.mount_lock))
		return;
	if (restriction && !strcmp(restriction, "2"))
		vec_push(notes,
		         pd_strdup(CACHE_IS_OFF "kernel.kptr_restrict=2 hides the addresses of two locks"));
	else
		vec_push(notes,
		         pd_strdup(CACHE_IS_OFF "the kernel lacks CONFIG_KALLSYMS_ALL, or "
		                                "kernel.kptr_restrict was 2 when the programs were loaded"));
}

/* The first is the test that the programs make, in core/mount_cache.h. */
static void note_features(struct pd_strings *notes)
{
	AUTO_BTF struct btf *kernel =
	        access("/sys/kernel/btf/vmlinux", R_OK) ? NULL : btf__load_vmlinux_btf();

	if (!kernel)
		return;
	if (!pd_kernel_has(kernel, "mnt_namespace.seq") && !pd_kernel_has(kernel, "mnt_namespace.ns.ns_id"))
		vec_push(notes, pd_strdup(CACHE_IS_OFF "this build does not know how the kernel numbers its "
		                                       "mount namespaces"));
	if (!pd_kernel_loads_directly(kernel))
		vec_push(notes, pd_strdup("reads of the kernel's memory are slower: the kernel lacks "
		                          "bpf_rdonly_cast, which came in Linux 6.2"));
}

static void note_skips(struct pd_strings *notes)
{
	CLEANUP(globfree) glob_t programs = {0};

	glob(PD_LOAD_PREFIX "*/*" PD_PROGRAM_SUFFIX, 0, NULL, &programs);
	for (size_t i = 0; i < programs.gl_pathc; i++) {
		const char *name = strrchr(programs.gl_pathv[i], '/') + 1;
		AUTO_CLOSE int program = bpf_obj_get(programs.gl_pathv[i]);
		struct bpf_prog_info info = {0};
		uint32_t size = sizeof(info);

		if (program < 0 || bpf_obj_get_info_by_fd(program, &info, &size) || !info.recursion_misses)
			continue;
		vec_push(notes,
		         pd_format("the kernel skipped the tracing program %.*s %ju %s, because it was "
		                   "running already",
		                   (int)(strlen(name) - strlen(PD_PROGRAM_SUFFIX)), name,
		                   (uintmax_t)info.recursion_misses,
		                   pd_plural(info.recursion_misses, "time", "times")));
	}
}

void pd_slow_paths(struct pd_strings *notes)
{
	note_hidden_locks(notes);
	note_features(notes);
	note_skips(notes);
}
