// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/boot_setting.h"

#include "userspace/system/files.h"

#include <string.h>

/* The setting goes between the two halves. */
struct steps {
	const char *id, *before, *after;
};

static const struct steps distributions[] = {
        /* Cloud images override /etc/default/grub from this directory. */
        {"debian", "put the line GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX ",
         "\" in /etc/default/grub.d/99-paddock.cfg, run `update-grub`"},
        {"pop", "run `kernelstub --add-options ", "`"},
        {"fedora", "run `grubby --update-kernel=ALL --args=", "`"},
        {"suse", "add ",
         " to GRUB_CMDLINE_LINUX_DEFAULT in /etc/default/grub, run `grub2-mkconfig -o /boot/grub2/grub.cfg`"},
        {"arch", "add ",
         " to the `options` line in /boot/loader/entries, or for GRUB to GRUB_CMDLINE_LINUX in /etc/default/grub "
         "and run `grub-mkconfig -o /boot/grub/grub.cfg`"},
        {"nixos", "add \"", "\" to boot.kernelParams, run `nixos-rebuild boot`"},
        {"flatcar", "put the line set linux_append=\"$linux_append ", "\" in /oem/grub.cfg"},
};

static const struct steps ostree = {NULL, "run `rpm-ostree kargs --append=", "`"};
static const struct steps unknown = {
        NULL, "add ", " to the kernel's command line (for GRUB, GRUB_CMDLINE_LINUX in /etc/default/grub)"};

/* The first word of the key's value that is a known distribution. Such words need no escapes. */
static const struct steps *steps_by(const char *release, const char *key)
{
	AUTO_FREE char *lines = pd_format("\n%s", release), *start = pd_format("\n%s=", key);
	char *line = strstr(lines, start), *value = line ? line + strlen(start) : NULL;
	char *rest = strsep(&value, "\n");

	for (const char *word; (word = strsep(&rest, " \"'\r"));) {
		for (size_t i = 0; i < ARRAY_SIZE(distributions); i++) {
			if (!strcmp(word, distributions[i].id))
				return &distributions[i];
		}
	}
	return NULL;
}

static const struct steps *steps_here(void)
{
	AUTO_FREE char *release = NULL;

	if (!access("/run/ostree-booted", F_OK))
		return &ostree;
	if (pd_file_read(AT_FDCWD, "/etc/os-release", 1 << 16, &release) &&
	    pd_file_read(AT_FDCWD, "/usr/lib/os-release", 1 << 16, &release))
		return &unknown;
	return steps_by(release, "ID") ?: steps_by(release, "ID_LIKE") ?: &unknown;
}

char *pd_boot_setting_steps(const char *setting)
{
	const struct steps *steps = steps_here();

	return pd_format("%s%s%s, then reboot", steps->before, setting, steps->after);
}
