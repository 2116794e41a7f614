// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/host/projected_volumes.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/verb_classes.h"

#include <string.h>

#define DATED "..[0-9]*"
#define CURRENT "..data"

/* Such a volume cannot be written, and an allow that misses its files fails closed. */
bool pd_reaches_into_volumes(enum pd_effect effect, enum pd_verb verb)
{
	return (effect == PD_DENY || effect == PD_AUDIT || effect == PD_QUIET) && pd_verb_takes_files(verb) &&
	       verb != PD_WRITE;
}

void pd_projected_spellings(const char *glob, bool root_may_be_volume, struct pd_strings *globs)
{
	bool after_volume = root_may_be_volume;

	for (const char *name = glob; name[0] && name[1]; name += pd_name_length(name) + 1) {
		size_t length = pd_name_length(name);
		bool tree = pd_name_is_tree(name + 1, length);
		bool current = length == strlen(CURRENT) && !strncmp(name + 1, CURRENT, length);

		/* Next to `**`, the dated directory is matched already. */
		if (after_volume && !tree)
			vec_push(globs, pd_format("%.*s/" DATED "%s", (int)(name - glob), glob,
			                          current ? name + length + 1 : name));
		after_volume = !tree;
	}
}

char *pd_projected_glob(const char *path, const char *rest)
{
	for (const char *name = path; *name; name += pd_name_length(name) + 1) {
		if (pd_name_match(DATED, strlen(DATED), name + 1, pd_name_length(name))) {
			AUTO_FREE char *volume = pd_strndup(path, name - path);
			const char *inside = name + pd_name_length(name) + 1;
			AUTO_FREE char *end = *inside ? pd_path_join(inside, rest) : pd_strdup(rest);
			AUTO_FREE char *dated = pd_format("/" DATED "%s", end);

			return pd_path_join(volume, dated);
		}
	}
	return pd_path_join(path, rest);
}
