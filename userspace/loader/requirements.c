// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/requirements.h"

#include "userspace/loader/boot_setting.h"
#include "userspace/loader/pins.h"
#include "userspace/loader/programs.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/namespaces.h"

#include <glob.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#ifdef __aarch64__
#define MACHINE "aarch64"
#define OLDEST_LINUX "6.9"
#else
#define MACHINE "x86_64"
#define OLDEST_LINUX "6.1.54"
#endif

/* The programs have one processor's system call numbers. */
static char *lacks_architecture(void)
{
	struct utsname system;

	uname(&system);
	return strcmp(system.machine, MACHINE) != 0 ? pd_format("this machine is %s", system.machine) : NULL;
}

/* Without securityfs this cannot be told in advance, and is left to the probe. */
static char *needed_lsm_setting(void)
{
	AUTO_FREE char *active = pd_file_first_line("/sys/kernel/security/lsm");
	AUTO_FREE char *padded = pd_format(",%s,", active ?: "bpf");

	return strstr(padded, ",bpf,") ? NULL : pd_format("lsm=%s,bpf", active);
}

static char *lacks_lsm(void)
{
	AUTO_FREE char *setting = needed_lsm_setting();

	if (!setting)
		return NULL;
	return pd_format(
	        "bpf is not among the kernel's active security modules, so no hook would fire: it needs %s",
	        setting);
}

static char *lacks_btf(void)
{
	return access("/sys/kernel/btf/vmlinux", F_OK) ? pd_strdup("/sys/kernel/btf/vmlinux is missing")
	                                               : NULL;
}

static char *lacks_kernel_reads(void)
{
	AUTO_FREE char *levels = pd_file_first_line("/sys/kernel/security/lockdown");

	if (!levels || !strstr(levels, "[confidentiality]"))
		return NULL;
	return pd_strdup("lockdown=confidentiality stops BPF programs from reading the kernel's memory");
}

static char *lacks_bpffs(void)
{
	struct statfs system;

	if (!statfs(PD_BPFFS, &system) && system.f_type == BPF_FS_MAGIC)
		return NULL;
	return pd_strdup("no BPF file system is mounted on " PD_BPFFS);
}

static char *lacks_cgroups(void)
{
	return pd_cgroup_mount()
	               ? NULL
	               : pd_strdup("the root of the cgroup v2 tree is not visible in /sys/fs/cgroup");
}

static char *lacks_namespaces(void)
{
	if (!pd_in_host_pid_namespace())
		return pd_strdup("/proc does not show the host's processes");
	if (!pd_in_host_user_namespace())
		return pd_strdup("this is the root of a user namespace, not the host's root");
	return NULL;
}

const struct pd_requirement pd_requirements[] = {
        {"architecture", lacks_architecture,
         "this build is for " MACHINE ": use the one for x86_64 or aarch64 that suits"},
        {"kernel", pd_programs_lack,
         "boot Linux " OLDEST_LINUX
         " or later, or a kernel with its features, built with the options in docs/kernels.md"},
        {"bpf-lsm", lacks_lsm, NULL},
        {"btf", lacks_btf, "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y"},
        {"lockdown", lacks_kernel_reads, "boot with lockdown=integrity instead"},
        {"bpffs", lacks_bpffs, "mount -t bpf -o mode=700 bpf " PD_BPFFS},
        {"cgroups", lacks_cgroups,
         "boot with systemd.unified_cgroup_hierarchy=1; in a container, use the host's cgroup namespace"},
        {"namespaces", lacks_namespaces, "run paddock on the host, or in its PID and user namespaces"},
        {0},
};

char *pd_requirement_remedy(const struct pd_requirement *requirement)
{
	AUTO_FREE char *setting = requirement->remedy ? NULL : needed_lsm_setting();

	return requirement->remedy ? pd_strdup(requirement->remedy)
	                           : pd_boot_setting_steps(setting ?: "lsm=bpf");
}

int pd_requirements_check(void)
{
	/* Reading the BTF would slow each container's start, and every load of the programs does so anyway.
	 */
	bool loaded = !access(PD_PINNED_MAPS, F_OK);
	int result = 0;

	for (const struct pd_requirement *requirement = pd_requirements; requirement->name; requirement++) {
		AUTO_FREE char *lack =
		        loaded && requirement->lack == pd_programs_lack ? NULL : requirement->lack();
		AUTO_FREE char *remedy = lack ? pd_requirement_remedy(requirement) : NULL;

		if (!lack)
			continue;
		result = pd_unable("%s", lack);
		pd_print_hint("%s", remedy);
	}
	return result;
}

/* Whether a file matches `pattern` and, unless that is empty, has `word` outside a comment. */
static bool some_file_has(const char *pattern, const char *word)
{
	CLEANUP(globfree) glob_t files = {0};
	bool found = !glob(pattern, GLOB_BRACE, NULL, &files) && !*word;

	for (size_t i = 0; !found && i < files.gl_pathc; i++) {
		AUTO_FREE char *text = NULL;
		char *rest = pd_file_read(AT_FDCWD, files.gl_pathv[i], 1 << 20, &text) ? NULL : text;

		for (char *line; !found && (line = strsep(&rest, "\n"));)
			found = memmem(line, strcspn(line, "#"), word, strlen(word));
	}
	return found;
}

bool pd_oci_hook_installed(void)
{
	/* These look in /etc only if their `hooks_dir` says so. */
	static const struct {
		const char *program, *settings;
	} engines[] = {
	        {"/usr/{,local/}bin/podman", "/{etc,usr/share}/containers/containers.conf{,.d/*}"},
	        {"/usr/{,local/}bin/crio", "/etc/crio/crio.conf{,.d/*}"},
	};

	if (!access(PD_OCI_HOOKS "/paddock.json", F_OK))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		if (some_file_has(engines[i].program, "") &&
		    !some_file_has(engines[i].settings, PD_LOCAL_OCI_HOOKS))
			return false;
	}
	return !access(PD_LOCAL_OCI_HOOKS "/paddock.json", F_OK);
}

bool pd_switched_off_at_boot(void)
{
	AUTO_FREE char *line = pd_file_first_line("/proc/cmdline");
	char *rest = line;
	bool off = false;

	/* The last setting counts, as with the kernel's own. */
	for (const char *word; (word = strsep(&rest, " \t"));) {
		if (!strncmp(word, "paddock=", strlen("paddock=")))
			off = !strcmp(word, "paddock=off");
	}
	return off;
}
