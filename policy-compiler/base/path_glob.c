// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/base/path_glob.h"

#include "policy-compiler/base/glob.h"

#include <string.h>

/* Each modern directory, and the older name that is a link to it on most systems. */
static const struct {
	const char *modern, *older;
} merged[] = {
        {"/usr/bin", "/bin"},     {"/usr/sbin", "/sbin"},     {"/usr/lib", "/lib"}, {"/usr/lib32", "/lib32"},
        {"/usr/lib64", "/lib64"}, {"/usr/libx32", "/libx32"}, {"/run", "/var/run"},
};

size_t pd_name_length(const char *path)
{
	return strcspn(path + 1, "/");
}

bool pd_name_is_tree(const char *name, size_t length)
{
	return length == 2 && name[0] == '*' && name[1] == '*';
}

static size_t plain_length(const char *glob, size_t length)
{
	size_t plain = strcspn(glob, "/*?[\\");

	return plain < length ? plain : length;
}

bool pd_name_match(const char *glob, size_t length, const char *name, size_t name_length)
{
	size_t plain = plain_length(glob, length), end;

	if (plain > name_length || memcmp(glob, name, plain) != 0)
		return false;
	if (plain == length)
		return name_length == length;
	/* One star between plain bytes is by far the commonest, and needs no tokens. */
	end = length - plain - 1;
	if (glob[plain] == '*' && plain_length(glob + plain + 1, end) == end)
		return plain + end <= name_length && !memcmp(glob + plain + 1, name + name_length - end, end);
	return pd_glob_match(glob, length, name, name_length);
}

/* The root is "" here, so that every name has one slash before it. */
static const char *without_root(const char *path)
{
	return strcmp(path, "/") ? path : "";
}

const char *pd_path_below(const char *path, const char *directory)
{
	size_t length = strlen(without_root(directory));

	path = without_root(path);
	return !strncmp(path, directory, length) && (!path[length] || path[length] == '/') ? path + length
	                                                                                   : NULL;
}

const char *pd_path_literal_start(const char *glob, struct pd_text *path)
{
	for (glob = without_root(glob); *glob; glob += pd_name_length(glob) + 1) {
		AUTO_TEXT struct pd_text name = {0};
		size_t length = pd_name_length(glob);

		if (plain_length(glob + 1, length) == length)
			pd_text_add(path, glob, length + 1);
		else if (pd_glob_literal(glob + 1, length, &name))
			pd_text_printf(path, "/%s", name.items);
		else
			break;
	}
	if (!path->count)
		pd_text_add(path, "/", 1);
	return glob;
}

char *pd_path_join(const char *directory, const char *rest)
{
	struct pd_text glob = {0};

	directory = *rest ? without_root(directory) : *directory ? directory : "/";
	pd_glob_escape(&glob, directory, strlen(directory));
	pd_text_add(&glob, rest, strlen(rest));
	return pd_text_take(&glob);
}

static bool starts_with_tree(const char *glob)
{
	return *glob && pd_name_is_tree(glob + 1, pd_name_length(glob));
}

/* Ends are found in order, so a repeat is among the last few. */
static void add_remainder(struct pd_remainders *remainders, const char *end)
{
	for (size_t i = remainders->count; i && remainders->items[i - 1] >= end; i--)
		if (remainders->items[i - 1] == end)
			return;
	vec_push(remainders, end);
}

void pd_path_remainders(const char *glob, const char *path, struct pd_remainders *remainders)
{
	struct pd_remainders now = {0};

	vec_push(&now, without_root(glob));
	for (path = without_root(path); *path && now.count; path += pd_name_length(path) + 1) {
		struct pd_remainders next = {0};

		vec_each(item, &now) {
			const char *end = *item;

			if (starts_with_tree(end)) {
				add_remainder(&next, end);
				end += strlen("/**");
			}
			if (*end &&
			    pd_name_match(end + 1, pd_name_length(end), path + 1, pd_name_length(path)))
				add_remainder(&next, end + pd_name_length(end) + 1);
		}
		vec_free(&now);
		now = next;
	}
	vec_each(end, &now)
		vec_push(remainders, *end);
	vec_free(&now);
}

/* Most paths fail on this, which needs no memory. */
static bool last_names_differ(const char *glob, const char *path)
{
	const char *wanted = strrchr(glob, '/'), *name = strrchr(path, '/');

	return wanted && name && !starts_with_tree(wanted) &&
	       !pd_name_match(wanted + 1, strlen(wanted + 1), name + 1, strlen(name + 1));
}

bool pd_path_match(const char *glob, const char *path)
{
	struct pd_remainders ends = {0};
	bool matches = false;

	if (last_names_differ(glob, path))
		return false;
	pd_path_remainders(glob, path, &ends);
	vec_each(end, &ends)
		matches |= !**end || !strcmp(*end, "/**");
	vec_free(&ends);
	return matches;
}

bool pd_strings_have(const struct pd_strings *strings, const char *string)
{
	vec_each(item, strings)
		if (!strcmp(*item, string))
			return true;
	return false;
}

static void add_once(struct pd_strings *globs, char *glob)
{
	if (pd_strings_have(globs, glob))
		free(glob);
	else
		vec_push(globs, glob);
}

static void add_respelt(struct pd_strings *globs, const char *glob, const char *from, const char *to)
{
	struct pd_remainders ends = {0};

	if (!pd_name_match(glob + 1, pd_name_length(glob), from + 1, pd_name_length(from)) &&
	    !starts_with_tree(glob))
		return;
	pd_path_remainders(glob, from, &ends);
	vec_each(end, &ends)
		if (*end != glob) /* a leading ** covers both already */
			add_once(globs, pd_format("%s%s", to, *end));
	vec_free(&ends);
}

void pd_path_add_spellings(struct pd_strings *globs, const char *glob)
{
	add_once(globs, pd_strdup(glob));
	for (size_t i = 0; i < ARRAY_SIZE(merged); i++) {
		add_respelt(globs, glob, merged[i].modern, merged[i].older);
		/* Like any link beneath **, /var/run is not followed: /var does not take in /run. */
		if (!pd_path_below(glob, "/var/**"))
			add_respelt(globs, glob, merged[i].older, merged[i].modern);
	}
}

char *pd_path_in_own_proc(const char *glob, const char *number)
{
	const char *rest;

	if ((rest = pd_path_below(glob, "/proc/self")))
		return pd_format("/proc/%s%s", number, rest);
	if ((rest = pd_path_below(glob, "/proc/thread-self")))
		return pd_format("/proc/%s/task/%s%s", number, number, rest);
	if (pd_path_below(glob, "/proc/mounts") || pd_path_below(glob, "/proc/net"))
		return pd_format("/proc/%s%s", number, pd_path_below(glob, "/proc"));
	return NULL;
}
