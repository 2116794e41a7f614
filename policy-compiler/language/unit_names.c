// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/unit_names.h"

#include "bpf-lsm/match/personal.h"
#include "policy-compiler/base/glob.h"
#include "policy-compiler/base/path_glob.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define ESCAPE '_'

/* systemd's controllers. Only a prediction needs them: `units` selectors hold whatever the list is. */
#define CONTROLLERS \
	"cgroup|cpu|cpuacct|cpuset|io|blkio|memory|devices|pids|bpf-firewall|bpf-devices|bpf-foreign|" \
	"bpf-socket-bind|bpf-restrict-network-interfaces"

bool pd_unit_has_cgroup(const char *name)
{
	return strchr(name, '.') &&
	       !fnmatch("*.@(service|scope|slice|socket|mount|swap)", name, FNM_EXTMATCH);
}

const char *pd_unit_of_cgroup(const char *cgroup_name)
{
	return cgroup_name + (*cgroup_name == ESCAPE);
}

char *pd_unit_cgroup_name(const char *unit)
{
	bool escaped = *unit == ESCAPE || !fnmatch("?(" CONTROLLERS ").*", unit, FNM_EXTMATCH);

	return escaped ? pd_format("%c%s", ESCAPE, unit) : pd_strdup(unit);
}

/* Returns the length of the glob's first character, class or wildcard; 0 if the glob is empty. */
static size_t first_token(const char *glob, struct pd_token *token)
{
	*token = (struct pd_token){0};
	for (size_t length = strspn(glob, "*") ?: 1; length <= strlen(glob); length++) {
		struct pd_tokens tokens = {0};
		bool whole = !pd_glob_tokenize(glob, length, &tokens, NULL) && tokens.count;

		if (whole)
			*token = tokens.items[0];
		vec_free(&tokens);
		if (whole)
			return length;
	}
	return 0;
}

/* Appends globs for those of the glob's matches that do not start with the escape. */
static void add_unescaped(const char *glob, struct pd_strings *globs)
{
	AUTO_TEXT struct pd_text others = {0};
	struct pd_token first;
	const char *rest = glob + first_token(glob, &first);

	if (!pd_token_has(&first, ESCAPE)) {
		vec_push(globs, pd_strdup(glob));
		return;
	}
	/* Units' names are printable ASCII. */
	for (unsigned byte = '!'; byte <= '~'; byte++)
		if (byte != ESCAPE && byte != '/' && pd_token_has(&first, byte))
			pd_text_printf(&others, "\\x%02x", byte);
	if (others.count)
		vec_push(globs, pd_format("[%s]%s", others.items, first.repeats ? glob : rest));
	if (first.repeats)
		add_unescaped(rest, globs);
}

void pd_unit_cgroup_globs(const char *glob, struct pd_strings *globs)
{
	struct pd_token first, second;

	first_token(glob + first_token(glob, &first), &second);
	/* The usual leading star takes the escape in its stride, since what follows it cannot. */
	if (first.repeats && !pd_token_has(&second, ESCAPE)) {
		vec_push(globs, pd_strdup(glob));
		return;
	}
	vec_push(globs, pd_format("%c%s", ESCAPE, glob));
	/* `_memory.service` is the cgroup's own spelling, and whoever writes that means it. */
	if (*glob == ESCAPE && !pd_token_has(&second, ESCAPE))
		vec_push(globs, pd_strdup(glob));
	else
		add_unescaped(glob, globs);
}

char *pd_unit_escape_path(const char *glob)
{
	struct pd_text path = {0};

	for (; *glob; glob += pd_name_length(glob) + 1) {
		AUTO_FREE char *name = pd_strndup(glob + 1, pd_name_length(glob));
		AUTO_FREE char *escaped =
		        pd_unit_has_cgroup(name) && *name != ESCAPE ? pd_unit_cgroup_name(name) : NULL;

		pd_text_add(&path, "/", 1);
		pd_text_add(&path, escaped ?: name, strlen(escaped ?: name));
	}
	return pd_text_take(&path);
}

uid_t pd_cgroup_slice_user(const char *path)
{
	const char *slice = pd_path_below(path, "/user.slice");
	char name[PD_USER_SLICE_NAME_SIZE] = {0};
	int64_t user;

	snprintf(name, sizeof(name), "%s", slice && *slice ? slice + 1 : "");
	user = pd_user_of_slice(name);
	return user < 0 ? 0 : (uid_t)user;
}
