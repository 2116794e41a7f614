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
	bool open_to_users; /* one may change a directory on the way, and so all that lies beyond */
	bool matched;       /* a wildcard led here */
	bool replaceable;   /* as `open_to_users`, before the last name */
	bool went_upward;   /* through a link to a directory above itself */
	int error;
	bool stopped; /* further names are only appended */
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

/* The first two make an answer differ from one time to the next. */
static int weight_of(int error)
{
	return error == -E2BIG ? 2 : error == -ETIMEDOUT;
}

static void note_unseen(struct pd_links *links, const char *path, int error)
{
	if (links->unseen && weight_of(error) <= weight_of(links->unseen_error))
		return;
	free(links->unseen);
	links->unseen = pd_strdup(path);
	links->unseen_error = error;
}

/* The other errors are plain answers: nothing is there, or nothing for this caller. */
static bool hides_links(int error)
{
	return error && !pd_means_absent(error) && error != -EACCES;
}

bool pd_node_takes_users_files(const struct pd_node *directory)
{
	return directory->uid || directory->mode & (S_IWGRP | S_IWOTH);
}

static bool parent_takes_users_files(struct pd_host *host, const struct walk *walk)
{
	size_t length = strrchr(walk->path.items, '/') - walk->path.items;
	AUTO_FREE char *directory = pd_strndup(walk->path.items, length ?: 1);
	struct pd_node node;

	return host->inspect(host, directory, &node) || pd_node_takes_users_files(&node);
}

/* A sticky directory keeps users from replacing root's entries, but they can move a link of root's into it.
 */
static bool could_be_planted(const struct search *search, const struct walk *walk, const struct pd_node *link)
{
	return link->uid || walk->open_to_users || parent_takes_users_files(search->host, walk);
}

/* The only device node that needs no privilege is the whiteout, 0:0. */
static bool could_be_users_work(struct pd_host *host, const struct walk *walk)
{
	const struct pd_node *node = &walk->node;

	if (!walk->path.count ||
	    ((S_ISCHR(node->mode) || S_ISBLK(node->mode)) && (node->major || node->minor)))
		return false;
	return walk->replaceable || (node->uid && parent_takes_users_files(host, walk));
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
	if (hides_links(result))
		note_unseen(search->links, walk->path.items, result);
	walk->error = result;
	if (result || (S_ISLNK(node.mode) && walk->followed.count == MAX_LINKS)) {
		walk->stopped = true;
	} else if (!S_ISLNK(node.mode)) {
		walk->node = node;
		walk->replaceable = walk->open_to_users;
		walk->open_to_users |=
		        node.uid || ((node.mode & (S_IWGRP | S_IWOTH)) && !(node.mode & S_ISVTX));
	} else if (search->only_trusted && could_be_planted(search, walk, &node)) {
		search->links->met_users = true;
		if (!walk->matched)
			remember(&search->links->untrusted, walk->path.items);
		walk->stopped = true;
	} else {
		char *link = pd_strdup(walk->path.items);

		vec_push(&walk->followed, link);
		do
			go_up(walk);
		while (node.target[0] == '/' && walk->path.count);
		walk->node = (struct pd_node){.mode = S_IFDIR};
		enter_all(search, walk, node.target);
		walk->went_upward |= !walk->path.count || pd_path_below(link, walk->path.items);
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
	if (walk->went_upward && !pd_strings_have(&links->upward, glob))
		vec_push(&links->upward, pd_strdup(glob));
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
	int result;

	/* No link there would be followed, and its size is the user's choice. */
	if (walk->open_to_users || pd_node_takes_users_files(&walk->node)) {
		search->links->met_users = true;
		return;
	}
	if (!S_ISDIR(walk->node.mode))
		return;
	result = search->host->list_at_most(search->host, path_of(walk), *search->budget, &listing);
	if (hides_links(result))
		note_unseen(search->links, path_of(walk), result);
	if (result)
		return;
	vec_each(entry, listing) {
		CLEANUP(walk_free) struct walk branch = {.matched = true, .went_upward = walk->went_upward};

		if (!*search->budget || search->links->globs.count >= PD_MAX_LINK_TARGETS) {
			note_unseen(search->links, path_of(walk), -E2BIG);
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
		if (!branch.open_to_users || branch.followed.count > walk->followed.count)
			follow(search, &branch, rest, walk->followed.count);
		else
			search->links->met_users = true;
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

void pd_links_find(struct pd_host *host, const char *glob, size_t *budget, struct pd_links *links)
{
	CLEANUP(walk_free) struct walk walk = {.node.mode = S_IFDIR};

	follow(&(struct search){host, true, budget, links}, &walk, glob, 0);
}

void pd_links_free(struct pd_links *links)
{
	pd_strings_free(&links->globs);
	pd_strings_free(&links->followed);
	pd_strings_free(&links->upward);
	free(links->untrusted);
	free(links->unseen);
	*links = (struct pd_links){0};
}

struct pd_resolved pd_path_resolve(struct pd_host *host, const char *path, bool any_links)
{
	CLEANUP(walk_free) struct walk walk = {.node.mode = S_IFDIR};
	CLEANUP(pd_links_free) struct pd_links links = {0};

	enter_all(&(struct search){.host = host, .only_trusted = !any_links, .links = &links}, &walk, path);
	return (struct pd_resolved){
	        .path = pd_strdup(path_of(&walk)),
	        .node = walk.node,
	        .error = walk.error,
	        .linked = walk.followed.count,
	        .open_to_users = walk.open_to_users,
	        .made_by_user = !any_links && could_be_users_work(host, &walk),
	        .untrusted = links.untrusted ? pd_strdup(links.untrusted) : NULL,
	        .unseen = links.unseen ? pd_strdup(links.unseen) : NULL,
	};
}

void pd_resolved_free(struct pd_resolved *resolved)
{
	free(resolved->path);
	free(resolved->untrusted);
	free(resolved->unseen);
}

char *pd_links_resolve(struct pd_host *host, const char *path, struct pd_node *node)
{
	AUTO_RESOLVED struct pd_resolved resolved = pd_path_resolve(host, path, host->as_tasks_see_it);

	*node = resolved.made_by_user ? (struct pd_node){0} : resolved.node;
	/* With the mode of a file of their own, users could bring the guard `set-id` down on it. */
	if (!host->as_tasks_see_it && resolved.open_to_users)
		node->mode &= ~(S_ISUID | S_ISGID);
	return pd_strdup(resolved.path);
}

char *pd_unseen_words(const char *place, int error)
{
	if (error == -ETIMEDOUT)
		return pd_format("the file system at %s does not answer", place);
	if (error == -EREMOTE || error == -E2BIG)
		return pd_format(
		        "%s is %s to search", place,
		        error == -E2BIG ? "too large"
		                        : "on a network, FUSE or automounted file system, which is not safe");
	return pd_format("%s cannot be searched (%s)", place, strerror(-error));
}
