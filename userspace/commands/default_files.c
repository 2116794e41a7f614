// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/default_files.h"

#include "policy-compiler/parse/sources.h"
#include "userspace/output/output.h"
#include "userspace/system/files.h"

#include <string.h>

static bool is_overridden(const char *name)
{
	AUTO_FREE char *local = pd_format(PD_LOCAL_BOUNDARIES "/%s", name);

	return !faccessat(AT_FDCWD, local, F_OK, AT_SYMLINK_NOFOLLOW);
}

static int add_directory(struct pd_policy *policy, const char *directory, bool packaged,
                         struct pd_source_files *files)
{
	AUTO_SOURCE_FILES struct pd_source_files listed = {0};
	int result = pd_policy_list_directory(policy, directory, &listed);

	vec_each(file, &listed)
		if (!packaged || !is_overridden(basename(file->path)))
			vec_push(files, (struct pd_source_file){pd_strdup(file->path), file->from_directory});
	return result && result != -ENOENT ? pd_failed(result, "cannot list %s", directory) : 0;
}

int pd_default_files(struct pd_policy *policy, struct pd_source_files *files)
{
	int result = add_directory(policy, PD_PACKAGED_BOUNDARIES, true, files);

	return add_directory(policy, PD_LOCAL_BOUNDARIES, false, files) ?: result;
}
