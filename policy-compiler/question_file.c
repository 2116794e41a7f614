// SPDX-License-Identifier: GPL-2.0-only
/* Questions about files and named unix sockets: their links, mounts, owners and device numbers. */
#include "policy-compiler/question.h"

#include "policy-compiler/host_view.h"
#include "policy-compiler/links.h"
#include "policy-compiler/object.h"
#include "policy-compiler/path_glob.h"
#include "policy-compiler/words.h"

#include <string.h>
#include <sys/stat.h>

#define MOUNTED_AS " as /"

static char *literal_path(const struct pd_asker *asker, const char *text, const struct pd_place *place)
{
	const char *rest = pd_path_below(text, "$WORKDIR") ?: pd_path_below(text, "${WORKDIR}");
	CLEANUP(pd_text_free) struct pd_text path = {0};
	AUTO_FREE char *whole = rest && asker->workdir ? pd_path_join(asker->workdir, rest) : pd_strdup(text);
	AUTO_FREE char *glob = pd_path_normalize(whole, place);

	if (!glob)
		return NULL;
	if (*pd_path_literal_start(glob, &path)) {
		(void)pd_wrong(place,
		               "ask about one file; write \\*, \\? or \\[ if its name has that character",
		               "'%.200s' is not one object", text);
		return NULL;
	}
	return pd_text_take(&path);
}

/* A birth is read at a file system's own root, which the host may show though the process does not. */
static void identify(const struct pd_asker *asker, struct pd_host *view, const struct pd_mount *mount,
                     struct pd_query *query)
{
	query->host_device = mount->device;
	if (view->identify(view, mount, &query->host_magic, &query->host_birth) &&
	    asker->host->identify(asker->host, mount, &query->host_magic, &query->host_birth))
		query->host_magic = pd_file_system_magic(mount->type);
	query->fs_magic = query->host_magic;
}

static bool is_under_root(const struct pd_mounts *mounts, const struct pd_query *query)
{
	const struct pd_mount *root = pd_mount_of_path(mounts, "/");

	return root && root->device == query->host_device &&
	       pd_path_below(query->path[PD_VIEW_HOST], root->root);
}

/* `bound` says that a container has the file mounted from the host, by itself. */
static void place_on_mount(struct pd_question *question, const struct pd_asker *asker, struct pd_host *view,
                           const char *path, bool bound)
{
	struct pd_query *query = &question->query;
	const struct pd_mounts *mounts;
	const struct pd_mount *mount;

	if (view->mounts(view, &mounts) || !(mount = pd_mount_of_path(mounts, path)))
		return;
	identify(asker, view, mount, query);
	query->path[PD_VIEW_HOST] = query->path[PD_VIEW_FS] =
	        pd_question_keep(question, pd_mount_inner_path(mount, path));
	if (bound || (asker->own_root && !is_under_root(mounts, query))) {
		question->mount_root = *query;
		if (!bound)
			question->mount_root.path[PD_VIEW_HOST] =
			        pd_question_keep(question, pd_strdup(mount->root));
	}
}

static void take_node(struct pd_query *query, const struct pd_asker *asker, const struct pd_node *node)
{
	bool creates = !node->mode && (query->verb == PD_WRITE || query->verb == PD_LISTEN);

	if (creates || (node->mode && asker->knows_user && node->uid == asker->uid))
		query->conditions |= PD_IF_OWNED;
	if (query->verb == PD_WRITE && S_ISREG(node->mode) &&
	    ((node->mode & S_ISUID) || ((node->mode & S_ISGID) && (node->mode & S_IXGRP))))
		query->conditions |= PD_IF_SET_ID;
	/* The log has `write` on a node only for its mode or its name. */
	if ((!S_ISCHR(node->mode) && !S_ISBLK(node->mode)) || query->verb > PD_WRITE || asker->as_logged)
		return;
	*query = (struct pd_query){
	        PD_DEVICE, PD_KIND_DEVICE, query->right, 0,
	        .key = {S_ISBLK(node->mode) ? PD_BLOCK : PD_CHAR, node->major, node->minor}};
}

static void take_path(struct pd_question *question, const struct pd_asker *asker, const char *path,
                      bool bound)
{
	struct pd_host *view = asker->view && !bound ? asker->view : asker->host;
	AUTO_FREE char *number = pd_format("%u", asker->pid ? asker->pid : 1);
	AUTO_FREE char *own_entry = pd_format("/proc/%u", asker->pid);
	struct pd_query *query = &question->query;
	struct pd_node node;
	const char *resolved = pd_question_keep(question, pd_links_resolve(view, path, &node));
	char *own;

	if (asker->as_logged && strcmp(resolved, path) != 0) {
		resolved = pd_question_keep(question, pd_strdup(path));
		node = (struct pd_node){0};
	}
	own = pd_path_in_own_proc(resolved, number);
	if (own && !asker->pid) {
		struct pd_text words = {0};

		pd_word_path(&words, resolved, strlen(resolved));
		question->object = pd_text_take(&words);
	}
	if (own)
		resolved = pd_question_keep(question, own);
	if (own || pd_path_below(resolved, own_entry))
		query->conditions |= PD_IF_PROC_SELF;
	query->path[PD_VIEW_VISIBLE] = resolved;
	place_on_mount(question, asker, view, resolved, bound);
	/* Nothing is created in /proc, whose entries were not looked up. */
	if (!pd_path_below(resolved, "/proc"))
		take_node(query, asker, &node);
}

/* `host PATH [as VISIBLE]`: the host's file, as a container with it mounted would ask. */
static int take_mounted(struct pd_question *question, const struct pd_asker *asker, const char *text,
                        const struct pd_place *place)
{
	const char *as = strstr(text, MOUNTED_AS);
	AUTO_FREE char *written = pd_strndup(text, as ? (size_t)(as - text) : strlen(text));
	AUTO_FREE char *path = literal_path(asker, written, place);
	char *visible = path && as ? literal_path(asker, as + strlen(MOUNTED_AS) - 1, place) : NULL;

	if (!path || (as && !visible))
		return -EINVAL;
	take_path(question, asker, path, true);
	if (visible)
		question->query.path[PD_VIEW_VISIBLE] = pd_question_keep(question, visible);
	if (question->query.kind != PD_KIND_DEVICE) {
		free(question->object);
		question->object = pd_format("%shost %s",
		                             question->query.kind == PD_KIND_UNIX_PATH ? "unix " : "", text);
	}
	return 0;
}

/* `fs TYPE [PATH]`: under a name that no other rule knows. */
static int take_typed(struct pd_question *question, const struct pd_asker *asker, const char *text,
                      const struct pd_place *place)
{
	AUTO_FREE char *type = pd_strndup(text, strcspn(text, " \t"));
	const char *rest = pd_after_keyword(text, type);
	char *path;

	question->query.fs_magic = pd_file_system_magic(type);
	if (!question->query.fs_magic)
		return pd_wrong(place, "paddock-boundary(5) lists the types",
		                "unknown file system type '%.80s'", type);
	if (!(path = literal_path(asker, *rest ? rest : "/", place)))
		return -EINVAL;
	question->query.path[PD_VIEW_FS] = pd_question_keep(question, path);
	question->object = pd_format("fs %s", text);
	return 0;
}

int pd_question_take_file(struct pd_question *question, const struct pd_asker *asker, const char *text,
                          const struct pd_place *place)
{
	struct pd_query *query = &question->query;
	bool file = pd_verb_takes_files(query->verb);
	AUTO_FREE char *path = NULL;
	const char *rest;

	query->kind = file ? PD_KIND_FILE : PD_KIND_UNIX_PATH;
	if (file)
		query->right = 1 << query->verb;
	if (file && (!strcasecmp(text, "memfd") || !strcasecmp(text, "foreign"))) {
		query->kind = strcasecmp(text, "memfd") ? PD_KIND_FOREIGN : PD_KIND_MEMFD;
		return 0;
	}
	if (query->verb == PD_WRITE && (rest = pd_after_keyword(text, "set-id"))) {
		query->conditions |= PD_IF_SET_ID;
		text = rest;
	}
	if (file && (rest = pd_after_keyword(text, "owned"))) {
		query->conditions |= PD_IF_OWNED;
		text = rest;
	}
	if (file && (rest = pd_after_keyword(text, "fs")))
		return take_typed(question, asker, rest, place);
	if ((rest = pd_after_keyword(text, "host")))
		return take_mounted(question, asker, rest, place);
	if (!(path = literal_path(asker, text, place)))
		return -EINVAL;
	take_path(question, asker, path, false);
	return 0;
}
