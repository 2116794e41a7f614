// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/host/symlinks.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/base/path_glob.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_LINKS 40 /* the kernel's own limit */

struct search {
	struct pd_host *host;
	bool only_trusted;
	size_t *budget;
	struct pd_links *links;
};

/* How far one walk has come. */
struct walk {
	struct pd_text path; /* has no link in it; empty at the root */
	struct pd_node node;
	struct pd_strings followed;
	bool open_to_users; /* one could have put the next name there */
	bool stopped;       /* further names are only appended */
};

static void walk_free(struct walk *walk)
{
	pd_text_free(&walk->path);
	pd_strings_free(&walk->followed);
}

static const char *path_of(const struct walk *walk)
{
	return walk->path.count ? walk->path.items : "/";
}

static void remember(char **first, const char *path)
{
	if (!*first)
		*first = pd_strdup(path);
}

static void go_up(struct walk *walk)
{
	while (walk->path.count && walk->path.items[--walk->path.count] != '/')
		;
	pd_text_add(&walk->path, "", 0);
}

static void enter_all(const struct search *search, struct walk *walk, const char *path);

static void enter(const struct search *search, struct walk *walk, const char *name, size_t length)
{
	struct pd_node node = {0};
	int result;

	pd_text_add(&walk->path, "/", 1);
	pd_text_add(&walk->path, name, length);
	walk->node = node;
	/* Links in /proc lead somewhere else for each process. */
	walk->stopped |= !strcmp(walk->path.items, "/proc");
	if (walk->stopped)
		return;
	result = search->host->inspect(search->host, walk->path.items, &node);
	if (result == -EREMOTE)
		remember(&search->links->unseen, walk->path.items);
	if (result || (S_ISLNK(node.mode) && walk->followed.count == MAX_LINKS)) {
		walk->stopped = true;
	} else if (!S_ISLNK(node.mode)) {
		walk->node = node;
		walk->open_to_users |=
		        node.uid || ((node.mode & (S_IWGRP | S_IWOTH)) && !(node.mode & S_ISVTX));
	} else if (search->only_trusted && (node.uid || walk->open_to_users)) {
		remember(&search->links->untrusted, walk->path.items);
		walk->stopped = true;
	} else {
		vec_push(&walk->followed, pd_strdup(walk->path.items));
		do
			go_up(walk);
		while (node.target[0] == '/' && walk->path.count);
		walk->node = (struct pd_node){.mode = S_IFDIR};
		enter_all(search, walk, node.target);
	}
}

static void enter_all(const struct search *search, struct walk *walk, const char *path)
{
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && !strncmp(path, "..", 2))
			go_up(walk);
		else if (length != 1 || *path != '.')
			enter(search, walk, path, length);
	}
}

static void record(struct pd_links *links, const struct walk *walk, const char *rest)
{
	AUTO_FREE char *glob = pd_path_join(path_of(walk), rest);

	if (!pd_strings_have(&links->globs, glob))
		vec_push(&links->globs, pd_strdup(glob));
	vec_each(link, &walk->followed)
		if (!pd_strings_have(&links->followed, *link))
			vec_push(&links->followed, pd_strdup(*link));
}

static void follow(const struct search *search, struct walk *walk, const char *glob, size_t recorded);

static void follow_matches(const struct search *search, const struct walk *walk, const char *glob)
{
	size_t length = pd_name_length(glob);
	const char *rest = glob + length + 1;
	const struct pd_listing *listing;

	if (search->host->list(search->host, path_of(walk), &listing))
		return;
	vec_each(entry, listing) {
		CLEANUP(walk_free) struct walk branch = {.open_to_users = walk->open_to_users};

		if (!*search->budget || search->links->globs.count >= PD_MAX_LINK_TARGETS) {
			remember(&search->links->unseen, path_of(walk));
			return;
		}
		--*search->budget;
		if (!(S_ISLNK(entry->type) || (*rest && S_ISDIR(entry->type))) ||
		    !pd_name_match(glob + 1, length, entry->name, strlen(entry->name)))
			continue;
		pd_text_add(&branch.path, walk->path.items, walk->path.count);
		vec_each(link, &walk->followed)
			vec_push(&branch.followed, pd_strdup(*link));
		enter(search, &branch, entry->name, strlen(entry->name));
		follow(search, &branch, rest, walk->followed.count);
	}
}

/* `recorded` links have been accounted for by a wider glob. */
static void follow(const struct search *search, struct walk *walk, const char *glob, size_t recorded)
{
	AUTO_TEXT struct pd_text literal = {0};
	const char *rest = pd_path_literal_start(glob, &literal);

	enter_all(search, walk, literal.items);
	if (walk->followed.count > recorded)
		record(search->links, walk, rest);
	if (*rest && !walk->stopped && !pd_name_is_tree(rest + 1, pd_name_length(rest)))
		follow_matches(search, walk, rest);
}

void pd_links_find(struct pd_host *host, const char *glob, bool only_trusted, size_t *budget,
                   struct pd_links *links)
{
	CLEANUP(walk_free) struct walk walk = {0};

	follow(&(struct search){host, only_trusted, budget, links}, &walk, glob, 0);
}

void pd_links_free(struct pd_links *links)
{
	pd_strings_free(&links->globs);
	pd_strings_free(&links->followed);
	free(links->untrusted);
	free(links->unseen);
	*links = (struct pd_links){0};
}

char *pd_links_resolve(struct pd_host *host, const char *path, struct pd_node *node)
{
	CLEANUP(walk_free) struct walk walk = {.node.mode = S_IFDIR};
	CLEANUP(pd_links_free) struct pd_links unused = {0};

	enter_all(&(struct search){.host = host, .links = &unused}, &walk, path);
	*node = walk.node;
	return pd_strdup(path_of(&walk));
}
