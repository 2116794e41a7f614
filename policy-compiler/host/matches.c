// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/host/matches.h"

#include "bpf-lsm/abi/tables.h"
#include "policy-compiler/base/path_glob.h"

#include <string.h>
#include <sys/stat.h>

/* How a path was reached. */
enum route {
	ROUTE_LITERAL,
	ROUTE_WILDCARD,
	ROUTE_TREE,
};

static char *child_path(const char *directory, const char *name)
{
	return pd_format("%s/%s", strcmp(directory, "/") ? directory : "", name);
}

static void note_failure(struct pd_file_search *search, const char *place, int error, enum route route)
{
	if (pd_means_absent(error))
		return;
	search->incomplete = true;
	search->timed_out |= error == -ETIMEDOUT;
	/* A tree may hold any number of network mounts that have nothing to do with the rule. */
	if (!search->unseen && (error == -ETIMEDOUT || (error == -EREMOTE && route != ROUTE_TREE)))
		search->unseen = pd_unseen_words(place, error);
}

/* A directory that the search has reached, and the name of one of its entries or NULL. */
struct start {
	const char *named, *real, *entry;
};

static void search_from(struct pd_file_search *search, struct start start, const char *glob,
                        enum route route);

static void search_directory(struct pd_file_search *search, const char *named, const char *directory,
                             const char *glob, enum route route)
{
	size_t length = pd_name_length(glob);
	bool tree = pd_name_is_tree(glob + 1, length);
	const char *rest = tree ? glob : glob + length + 1;
	const struct pd_listing *listing;
	int result = search->host->list_at_most(search->host, directory, search->budget, &listing);

	if (tree) {
		route = ROUTE_TREE;
		search_from(search, (struct start){named, directory, NULL}, glob + length + 1, route);
	}
	if (result || listing->count > search->budget) {
		note_failure(search, directory, result ?: -E2BIG, route);
		return;
	}
	search->budget -= listing->count;
	vec_each(entry, listing) {
		if (route == ROUTE_TREE && search->found)
			return;
		if (tree ? !S_ISDIR(entry->type)
		         : !pd_name_match(glob + 1, length, entry->name, strlen(entry->name)))
			continue;
		search_from(search, (struct start){named, directory, entry->name}, rest,
		            route == ROUTE_TREE ? route : ROUTE_WILDCARD);
	}
}

static size_t depth_of(const char *path)
{
	size_t depth = 0;

	for (; *path; path++)
		depth += *path == '/';
	return depth;
}

static bool crosses_link(struct start start, const char *named, const char *resolved)
{
	const char *beneath = pd_path_below(resolved, start.real);

	return !beneath || strcmp(beneath, pd_path_below(named, start.named)) != 0;
}

static void search_from(struct pd_file_search *search, struct start start, const char *glob, enum route route)
{
	AUTO_FREE char *path = start.entry ? child_path(start.named, start.entry) : pd_strdup(start.named);
	AUTO_FREE char *whole = pd_path_join(path, glob);
	AUTO_TEXT struct pd_text named = {0};
	const char *rest = pd_path_literal_start(whole, &named);
	AUTO_RESOLVED struct pd_resolved resolved =
	        pd_path_resolve(search->host, named.items, search->any_links);
	const struct pd_file_match match = {named.items, &resolved, rest};

	if (pd_path_below(resolved.path, "/proc") || depth_of(named.items) > PD_MAX_DEPTH) {
		search->incomplete = true;
	} else if (resolved.untrusted) {
		if (route == ROUTE_LITERAL)
			search->found |= search->visit(search->context, &match);
	} else if (resolved.error) {
		note_failure(search, resolved.unseen ?: resolved.path, resolved.error, route);
	} else if (!resolved.node.mode || (route == ROUTE_TREE && !search->any_links &&
	                                   crosses_link(start, named.items, resolved.path))) {
		return;
	} else if (!*rest || !strcmp(rest, "/**") || (!search->budget && route == ROUTE_LITERAL)) {
		search->found |= search->visit(search->context, &match);
	} else if (S_ISDIR(resolved.node.mode)) {
		search_directory(search, named.items, resolved.path, rest, route);
	}
}

void pd_file_search_run(struct pd_file_search *search, const char *glob)
{
	search_from(search, (struct start){"/", "/", NULL}, strcmp(glob, "/") ? glob : "", ROUTE_LITERAL);
}
