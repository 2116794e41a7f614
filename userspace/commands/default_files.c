// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/default_files.h"

#include "userspace/output/output.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static bool is_overridden(const char *name)
{
	AUTO_FREE char *local = pd_format(PD_LOCAL_BOUNDARIES "/%s", name);

	return !faccessat(AT_FDCWD, local, F_OK, AT_SYMLINK_NOFOLLOW);
}

static void consider(const char *directory, const char *name, struct pd_strings *paths)
{
	AUTO_FREE char *path = pd_format("%s/%s", directory, name);
	struct stat status = {0};

	/* What cannot be examined is still taken, so that reading it reports why. */
	stat(path, &status);
	if (*name == '.' || S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !status.st_size) ||
	    (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3)))
		return;
	if (!fnmatch("*.@(yaml|yml)", name, FNM_EXTMATCH))
		vec_push(paths, pd_strdup(path));
	else if (fnmatch("@(*~|*.dpkg-*|*.rpm*|README*)", name, FNM_EXTMATCH))
		pd_print_warning("%s is not applied, since its name does not end in .yaml or .yml", path);
}

static int add_directory(const char *directory, bool packaged, struct pd_strings *paths)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = pd_directory_list(AT_FDCWD, directory, &names);

	if (result && result != -ENOENT)
		return pd_failed(result, "cannot list %s", directory);
	vec_each(name, &names) {
		if (!packaged || !is_overridden(*name))
			consider(directory, *name, paths);
	}
	return 0;
}

int pd_default_files(struct pd_strings *paths)
{
	return add_directory(PD_PACKAGED_BOUNDARIES, true, paths)
	               ?: add_directory(PD_LOCAL_BOUNDARIES, false, paths);
}
